//! Random models, a few of whose parts are wrong. Nothing may panic, and what is accepted must have
//! answers that agree with one another.

use cxxlift_abi::{
    Access, Align, Base, Bits, Class, ClassDefinition, ClassId, ClassKey, Constant, Field,
    Function, FunctionId, FunctionType, Inheritance, Model, Name, Qualifiers, Result, Scope, Type,
    TypeId, Variant, VirtualFunction, VirtualKind,
};
use cxxlift_itanium::{Abi, Entity, ReportFormat, mangle, mangle_type};
use fastrand::Rng;

use crate::fresh;

const SEEDS: u64 = 400;

struct Generator {
    random: Rng,
    model: Model,
    types: Vec<TypeId>,
    classes: Vec<ClassId>,
    functions: Vec<FunctionId>,
}

impl Generator {
    /// It starts with one id of each kind from another model.
    fn new(seed: u64) -> Result<Self> {
        let mut other = Model::default();
        let class = other.declare_class("Foreign")?;
        let ty = other.function_type(TypeId::VOID, [])?;
        use TypeId as T;
        Ok(Self {
            random: Rng::with_seed(seed),
            model: Model::default(),
            types: vec![
                ty,
                T::VOID,
                T::BOOL,
                T::CHAR,
                T::INT,
                T::LONG,
                T::FLOAT,
                T::LONG_DOUBLE,
            ],
            classes: vec![class],
            functions: vec![other.add_function(Function::method(class, "f0", ty))?],
        })
    }

    fn rarely(&mut self) -> bool {
        self.random.u32(..16) == 0
    }

    fn pick<T: Copy>(random: &mut Rng, items: &[T]) -> T {
        let first = usize::from(items.len() > 1 && random.u32(..16) > 0);
        items[random.usize(first..items.len())]
    }

    fn ty(&mut self) -> TypeId {
        Self::pick(&mut self.random, &self.types)
    }

    fn class(&mut self) -> ClassId {
        Self::pick(&mut self.random, &self.classes)
    }

    fn count(&mut self) -> u64 {
        match self.rarely() {
            true => u64::MAX >> self.random.u32(..16),
            false => self.random.u64(..40),
        }
    }

    fn align(&mut self) -> Option<Align> {
        let limit = if self.rarely() { 33 } else { 7 };
        let shift = self.random.u32(..limit);
        Align::new(1 << shift).filter(|_| self.rarely())
    }

    fn add_type(&mut self) -> Result<()> {
        let inner = self.ty();
        let ty = match self.random.u32(..10) {
            0 => Type::Pointer(inner),
            1 => Type::LValueReference(inner),
            2 => Type::Array(inner, Some(self.count()).filter(|&length| length != 1)),
            3 => Type::Qualified(Qualifiers::CONST, inner),
            4 => Type::MemberPointer(self.class().ty(), inner),
            5 => Type::Vector(inner, self.count() as u32),
            6 => Type::Complex(inner),
            7 => Type::Atomic(inner),
            _ => FunctionType::new(inner, [self.ty(), self.ty()]).into(),
        };
        let ty = self.model.intern(ty)?;
        self.types.push(ty);
        Ok(())
    }

    fn field(&mut self) -> Field {
        let width = (self.random.u32(..6) == 0).then(|| Bits::new(self.count()));
        let name = if self.rarely() {
            String::new()
        } else {
            fresh("m")
        };
        Field::new(name, self.ty())
            .with_width(width)
            .with_align(self.align())
            .with_type_align(self.align())
            .with_packed(self.rarely())
            .with_no_unique_address(self.random.bool())
    }

    /// The virtual functions of these classes and their bases that have the name.
    fn inherited(&self, mut pending: Vec<ClassId>, name: &str) -> Vec<FunctionId> {
        let mut found = Vec::new();
        while let Some(class) = pending.pop() {
            if let Ok(definition) = self.model.definition(class) {
                pending.extend(definition.bases().iter().map(Base::class));
                found.extend(
                    definition
                        .virtual_functions()
                        .iter()
                        .map(|it| it.function()),
                );
            }
        }
        found.retain(|&id| self.model[id].name().identifier().unwrap_or("~") == name);
        found
    }

    fn method(&mut self, class: ClassId, name: &str, bases: &[ClassId]) -> Result<VirtualFunction> {
        let result = match name {
            _ if self.rarely() => self.ty(),
            "clone" => self.model.pointer(class.ty())?,
            _ => TypeId::VOID,
        };
        let ty = self.model.function_type(result, [])?;
        let function = self.model.add_function(match name {
            "~" => Function::destructor(class, ty),
            _ => Function::method(class, name, ty),
        })?;
        let mut overridden = self.inherited(bases.to_vec(), name);
        if self.rarely() {
            overridden = vec![Self::pick(&mut self.random, &self.functions)];
        }
        self.functions.push(function);
        let kinds = [
            VirtualKind::Deleted,
            VirtualKind::Pure,
            VirtualKind::Ordinary,
        ];
        let entry = VirtualFunction::new(function).with_kind(Self::pick(&mut self.random, &kinds));
        Ok(overridden
            .into_iter()
            .fold(entry, VirtualFunction::overriding))
    }

    fn add_class(&mut self) -> Result<()> {
        let scope = match self.rarely() {
            true => Scope::Class(self.class()),
            false => Scope::Global,
        };
        let mut name = Name::new(scope, &*fresh("C"));
        if self.rarely() {
            name = name.with_arguments([self.ty()]);
        }
        let key = [ClassKey::Struct, ClassKey::Union][usize::from(self.rarely())];
        let class = self.model.declare_class(Class::new(name).with_key(key))?;
        let bases: Vec<ClassId> = (0..self.random.u32(..3)).map(|_| self.class()).collect();
        let mut definition = ClassDefinition::new()
            .with_packed(self.rarely())
            .with_align(self.align())
            .with_max_field_align(self.align())
            .with_pod_for_layout(self.rarely().then(|| self.random.bool()));
        for &base in &bases {
            let kinds = [Inheritance::Virtual, Inheritance::NonVirtual];
            let base = Base::new(base, kinds[self.random.usize(..2)]);
            let access = [Access::Public, Access::Private][usize::from(self.rarely())];
            definition = definition.with_base(base.with_access(access));
        }
        for _ in 0..self.random.u32(..3) {
            definition = definition.with_field(self.field());
        }
        for name in ["f", "g", "clone", "~"] {
            if self.random.u32(..4) == 0 {
                definition = definition.with_virtual(self.method(class, name, &bases)?);
            }
        }
        let outcome = self.model.define_class(class, definition);
        if outcome.is_ok() || self.rarely() {
            self.classes.push(class);
            self.types.push(class.ty());
        }
        outcome
    }

    fn constant(&mut self, depth: u32) -> Constant {
        let mut parts = |most| {
            let count = self.random.u32(..most).min(depth);
            (0..count).map(|_| self.constant(depth - 1)).collect()
        };
        let (first, second) = (parts(3), parts(3));
        match self.random.u32(..6) {
            0 => Constant::Integer(self.random.i128(..)),
            1 => Constant::Bytes(vec![1; self.random.usize(..50)]),
            2 => Constant::Elements(first, Box::new(Constant::Zero)),
            3 => Constant::Class(first, second),
            4 => Constant::Union(
                self.class().field(self.random.u32(..3)),
                Constant::Zero.into(),
            ),
            _ => Constant::Zero,
        }
    }

    /// Asks everything, and gives how many classes had a whole report.
    fn ask(&mut self) -> usize {
        let abi = &mut Abi::default();
        for ty in self.types.clone() {
            let (constant, other, model) = (self.constant(2), self.ty(), &self.model);
            assert!(!model.describe_type(ty).is_empty());
            assert_eq!(model.get(ty).is_ok(), mangle_type(model, ty).is_ok());
            let _ = abi.call_layout(model, ty, &[other, ty]);
            let _ = abi.data(model, &Entity::TypeInfo(ty));
            if let Ok(size) = abi.size_of(model, ty)
                && size.get() < 1 << 16
                && let Ok(data) = abi.constant_data(model, ty, &constant)
            {
                assert!(data.size() >= size && data.bytes().len() as u64 <= data.size().get());
            }
        }
        for &function in &self.functions {
            for variant in [Variant::Complete, Variant::Base, Variant::Deleting] {
                let _ = abi.slot_offset(&self.model, function, variant);
                let _ = abi.thunks(&self.model, function, variant);
                let _ = abi.function_layout(&self.model, function, variant);
                let _ = mangle(&self.model, &Entity::Function(function, variant));
            }
        }
        let mut reported = 0;
        for class in self.classes.clone() {
            let (other, model) = (self.class(), &self.model);
            let _ = abi.base_path(model, class, &[other]);
            let _ = abi.cast_hint(model, other, class);
            let _ = abi.member_pointer_adjustment(model, class, &[other]);
            let _ = abi.vtable_pointers(model, class);
            let _ = abi.report(model, &[class], ReportFormat::Html);
            if let Ok(json) = abi.report(model, &[class], ReportFormat::Json) {
                check_report(&serde_json::from_str(&json).unwrap());
                reported += 1;
            }
        }
        reported
    }
}

/// Every byte is in some part and no part is outside the object; each pointer has its table.
fn check_report(report: &serde_json::Value) {
    let class = &report["classes"][0];
    let number = |value: &serde_json::Value, key: &str| value[key].as_u64().unwrap();
    let parts = class["parts"].as_array().unwrap();
    let leaves = parts.iter().filter(|part| part["kind"] != "base");
    let mut extents: Vec<_> = leaves
        .map(|it| (number(it, "offset"), number(it, "size")))
        .collect();
    extents.sort_unstable();
    let covered = extents.iter().fold(0, |covered, &(offset, size)| {
        assert!(offset <= covered || size == 0, "{class:#}");
        covered.max(offset + size)
    });
    assert_eq!(covered, number(class, "size"), "{class:#}");
    let pointers = parts.iter().filter(|part| part["kind"] == "vtable_pointer");
    let tables = class["vtable"]["tables"].as_array().map_or(0, Vec::len);
    assert_eq!(pointers.count(), tables, "{class:#}");
}

#[test]
fn random_models_give_answers_or_errors() {
    let (mut reported, mut refused) = (0, 0);
    for seed in 0..SEEDS {
        println!("seed {seed}");
        let mut generator = Generator::new(seed).unwrap();
        for _ in 0..16 {
            refused += usize::from(generator.add_type().is_err());
            refused += usize::from(generator.add_class().is_err());
        }
        reported += generator.ask();
    }
    assert!(reported > 2 * SEEDS as usize && refused > SEEDS as usize);
}
