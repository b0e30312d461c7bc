//! The ABI's answers about classes described by hand. The expected values are those that g++ 12 and
//! Clang 22 give for the C++ in the comments.

mod calls;
mod constants;
mod layout;
mod limits;
mod nesting;
mod random;
mod report;
mod rtti;
mod vtables;

use std::sync::atomic::{AtomicU32, Ordering};

use cxxlift_abi::{
    Base, Bits, ClassDefinition, ClassId, Field, Function, FunctionId, Inheritance, Model, Target,
    TypeId, VirtualFunction,
};
use cxxlift_itanium::{Abi, Data, Entity, mangle};

#[derive(Default)]
struct Program {
    model: Model,
    abi: Abi,
}

impl Program {
    fn new(target: Target) -> Self {
        Self {
            model: Model::new(target),
            abi: Abi::default(),
        }
    }

    /// A new class. It gets a number after its name if a defined one has that name.
    fn declare(&mut self, name: &str) -> ClassId {
        let class = self.model.declare_class(name).unwrap();
        match self.model.is_defined(class) {
            true => self.model.declare_class(&*fresh(name)).unwrap(),
            false => class,
        }
    }

    fn class(&mut self, name: &str, definition: ClassDefinition) -> ClassId {
        let class = self.declare(name);
        self.model.define_class(class, definition).unwrap();
        class
    }

    fn ty(&mut self, definition: ClassDefinition) -> TypeId {
        let class = self.class("S", definition);
        class.ty()
    }

    /// A class that also declares `virtual void f()`.
    fn with_f(
        &mut self,
        name: &str,
        definition: ClassDefinition,
        overrides: &[FunctionId],
    ) -> (ClassId, FunctionId) {
        let class = self.declare(name);
        let f = self.method(class, "f", TypeId::VOID);
        let entry = (overrides.iter()).fold(VirtualFunction::new(f), |f, &g| f.overriding(g));
        let definition = definition.with_virtual(entry);
        self.model.define_class(class, definition).unwrap();
        (class, f)
    }

    fn method(&mut self, class: ClassId, name: &str, result: TypeId) -> FunctionId {
        let ty = self.model.function_type(result, []);
        let function = Function::method(class, name, ty.unwrap());
        self.model.add_function(function).unwrap()
    }

    /// The words of an entity's data.
    fn dump(&mut self, entity: Entity) -> String {
        let data = self.abi.data(&self.model, &entity).unwrap();
        self.words(&data)
    }

    /// Data as an assembler would list it, in words of its own alignment.
    fn words(&self, data: &Data) -> String {
        let width = data.align().get() as usize;
        let mut bytes = data.bytes().to_vec();
        bytes.resize(data.size().get() as usize, 0);
        let number = |word: &[u8]| {
            let rest = word.iter().rev().skip(1);
            let top = i64::from(word[width - 1] as i8);
            rest.fold(top, |high, &byte| high << 8 | i64::from(byte))
        };
        let mut words: Vec<_> =
            (bytes.chunks(width).map(|word| number(word).to_string())).collect();
        for reference in data.references() {
            let symbol = mangle(&self.model, reference.target()).unwrap();
            words[reference.position().get() as usize / width] = match reference.addend().get() {
                0 => symbol,
                addend => format!("{symbol}{addend:+}"),
            };
        }
        words.join(" ")
    }
}

fn fields(types: &[TypeId]) -> ClassDefinition {
    (types.iter()).fold(ClassDefinition::new(), |class, &ty| {
        class.with_field(field(ty))
    })
}

fn field(ty: TypeId) -> Field {
    Field::new(fresh("m"), ty)
}

/// A name that nothing else has.
fn fresh(stem: &str) -> String {
    static NEXT: AtomicU32 = AtomicU32::new(0);
    format!("{stem}{}", NEXT.fetch_add(1, Ordering::Relaxed))
}

fn bits(name: &str, ty: TypeId, width: u64) -> Field {
    Field::new(name, ty).with_width(Bits::new(width))
}

fn shared(class: ClassId) -> Base {
    Base::new(class, Inheritance::Virtual)
}
