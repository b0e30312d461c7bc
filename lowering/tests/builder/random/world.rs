//! The declarations that random bodies use.

use cxxlift_abi::{
    Base, Bits, ClassDefinition, ClassId, Enum, Field, Function, FunctionId, FunctionType,
    Inheritance, Model, Qualifiers, Result, Storage, Type, TypeId, Variable, VariableId,
    VirtualFunction,
};

/// The last of each list belongs to another model.
pub struct World {
    pub types: Vec<TypeId>,
    pub classes: Vec<ClassId>,
    pub functions: Vec<FunctionId>,
    pub variables: Vec<VariableId>,
}

impl World {
    pub fn new(model: &mut Model) -> Result<Self> {
        let mut world = Self::declare(model)?;
        let foreign = Self::declare(&mut Model::default())?;
        world.types.push(foreign.classes[0].ty());
        world.classes.push(foreign.classes[0]);
        world.functions.push(foreign.functions[0]);
        world.variables.push(foreign.variables[0]);
        Ok(world)
    }

    fn declare(model: &mut Model) -> Result<Self> {
        use TypeId as T;
        let [plain, base, derived, incomplete] = ["Plain", "Base", "Derived", "Incomplete"]
            .map(|name| model.declare_class(name).unwrap());
        let (nothing, unary) = (
            model.function_type(T::VOID, [])?,
            model.function_type(T::INT, [T::INT])?,
        );
        let mut functions = Vec::new();
        for class in [base, derived] {
            functions.push(model.add_function(Function::method(class, "f", unary))?);
            functions.push(model.add_function(Function::destructor(class, nothing))?);
            functions.push(model.add_function(Function::constructor(class, nothing))?);
        }
        let fields = ClassDefinition::new()
            .with_field(Field::new("a", T::INT))
            .with_field(Field::new("b", T::LONG).with_width(Bits::new(33)))
            .with_field(Field::new("c", T::FLOAT));
        model.define_class(plain, fields.clone())?;
        model.define_class(
            base,
            fields.with_virtual(functions[0]).with_virtual(functions[1]),
        )?;
        let definition = ClassDefinition::new()
            .with_base(Base::new(base, Inheritance::Virtual))
            .with_base(plain)
            .with_field(Field::new("member", base.ty()))
            .with_virtual(VirtualFunction::new(functions[3]).overriding(functions[0]))
            .with_virtual(VirtualFunction::new(functions[4]).overriding(functions[1]));
        model.define_class(derived, definition)?;

        let classes = vec![plain, base, derived, incomplete];
        let mut types = vec![
            T::VOID,
            T::BOOL,
            T::CHAR,
            T::INT,
            T::UNSIGNED_LONG,
            T::INT128,
        ];
        types.extend([T::FLOAT16, T::FLOAT, T::DOUBLE, T::LONG_DOUBLE, T::FLOAT128]);
        types.extend([T::NULLPTR, T::VOID_POINTER, unary]);
        types.push(model.add_enum(Enum::new("E", T::SHORT))?.ty());
        for class in &classes {
            types.extend([class.ty(), model.pointer(class.ty())?]);
        }
        for ty in [
            Type::Pointer(unary),
            Type::Pointer(T::INT),
            Type::LValueReference(base.ty()),
            Type::Array(T::INT, Some(3)),
            Type::Array(T::INT, Some(0)),
            Type::Array(T::INT, None),
            Type::Array(base.ty(), Some(2)),
            Type::Array(T::CHAR, Some(1 << 40)),
            Type::Vector(T::INT, 4),
            Type::Vector(T::FLOAT, 4),
            Type::Vector(T::SHORT, 8),
            Type::Vector(T::DOUBLE, 3),
            Type::Complex(T::DOUBLE),
            Type::Complex(T::INT),
            Type::Atomic(T::INT),
            Type::Atomic(plain.ty()),
            Type::Qualified(Qualifiers::VOLATILE, T::INT),
            Type::MemberPointer(base.ty(), T::INT),
            Type::MemberPointer(base.ty(), unary),
        ] {
            types.push(model.intern(ty)?);
        }
        for (name, ty) in [
            (
                "variadic",
                FunctionType::new(T::VOID, []).with_variadic(true),
            ),
            ("quiet", FunctionType::new(T::INT, []).with_noexcept(true)),
            ("pass", FunctionType::new(plain.ty(), [plain.ty()])),
            ("make", FunctionType::new(base.ty(), [])),
            (
                "wide",
                FunctionType::new(T::LONG_DOUBLE, [T::INT, T::DOUBLE]),
            ),
            ("free", FunctionType::new(T::VOID, [T::VOID_POINTER])),
        ] {
            let ty = model.intern(ty)?;
            functions.push(model.add_function(Function::free(name, ty))?);
        }
        let mut variables = Vec::new();
        for (name, storage) in [("s", Storage::Static), ("t", Storage::DynamicThread)] {
            variables
                .push(model.add_variable(Variable::new(name, base.ty()).with_storage(storage))?);
        }
        Ok(Self {
            types,
            classes,
            functions,
            variables,
        })
    }
}
