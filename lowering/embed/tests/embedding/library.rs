//! The declarations of `library.cpp`.

use cxxlift_embed::model::{
    Align, Base, ClassDefinition, ClassId, Field, Function, FunctionId, FunctionType, Inheritance,
    Model, Result, Type, TypeId, VirtualFunction,
};

pub struct Library {
    pub root: ClassId,
    pub side: ClassId,
    pub leaf: ClassId,
    pub value: FunctionId,
    pub constructor: FunctionId,
    /// `int(int)`, and a pointer to such a member of `Leaf`.
    pub unary: TypeId,
    pub method: TypeId,
    pub swap_pair: FunctionId,
    pub reverse: FunctionId,
    pub crowded: FunctionId,
    pub halve: FunctionId,
    pub sum: FunctionId,
    pub thrower: FunctionId,
}

impl Library {
    pub fn new(model: &mut Model) -> Result<Self> {
        use TypeId as T;
        let [root, side, leaf, pair, large, aligned] =
            ["Root", "Side", "Leaf", "Pair", "Large", "Aligned"]
                .map(|name| model.declare_class(name).unwrap());
        let with = |name, ty| ClassDefinition::new().with_field(Field::new(name, ty));
        let unary = model.function_type(T::INT, [T::INT])?;
        let value = model.add_function(Function::method(root, "value", unary))?;
        model.define_class(root, with("root", T::INT).with_virtual(value))?;
        let ty = model.function_type(T::INT, [])?;
        let own = model.add_function(Function::method(side, "side", ty))?;
        model.define_class(side, ClassDefinition::new().with_virtual(own))?;
        let overrider = model.add_function(Function::method(leaf, "value", unary))?;
        let definition = with("factor", T::INT)
            .with_base(side)
            .with_base(Base::new(root, Inheritance::Virtual))
            .with_virtual(VirtualFunction::new(overrider).overriding(value));
        model.define_class(leaf, definition)?;
        model.define_class(
            pair,
            with("x", T::FLOAT).with_field(Field::new("y", T::INT)),
        )?;
        let words = model.array(T::LONG, 5)?;
        model.define_class(large, with("words", words))?;
        model.define_class(aligned, with("word", T::LONG).with_align(Align::new(64)))?;

        let constructs = model.function_type(T::VOID, [T::INT])?;
        let constructor = model.add_function(Function::constructor(leaf, constructs))?;
        let method = model.intern(Type::MemberPointer(leaf.ty(), unary))?;
        let mut free = |name, ty: FunctionType| {
            let ty = model.intern(ty)?;
            model.add_function(Function::free(name, ty))
        };
        let many = [&[T::LONG; 6][..], &[T::SHORT, aligned.ty(), T::INT128]].concat();
        Ok(Self {
            root,
            side,
            leaf,
            value,
            constructor,
            unary,
            method,
            swap_pair: free("swap_pair", FunctionType::new(pair.ty(), [pair.ty()]))?,
            reverse: free(
                "reverse",
                FunctionType::new(large.ty(), [large.ty(), T::CHAR]),
            )?,
            crowded: free("crowded", FunctionType::new(T::LONG, many))?,
            halve: free("halve", FunctionType::new(T::LONG_DOUBLE, [T::LONG_DOUBLE]))?,
            sum: free(
                "sum",
                FunctionType::new(T::DOUBLE, [T::INT]).with_variadic(true),
            )?,
            thrower: free("thrower", FunctionType::new(T::INT, [T::INT]))?,
        })
    }
}
