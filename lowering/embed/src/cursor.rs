//! The operations. Each is a few calls of the ordinary [`Builder`], whose result is spliced in.

use cranelift_codegen::Context;
use cranelift_codegen::ir::{InstBuilder, Value, types};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_module::Module;
use cxxlift_backend::fragment::{Fragment, Origin, clif_type};
use cxxlift_backend::host::{Actions, Pad};
use cxxlift_lowering::{self as lowering, Argument, Builder, Place};

use crate::Embedder;
use crate::model::{ClassId, Error, FunctionId, FunctionType, Model, Result, Target, Type, TypeId};
use crate::module::Unwinds;
use crate::regions::Regions;
use crate::symbols::{self, Linked, Owed};

const NO_TABLES: &str = "this needs a landing pad, to catch an exception or to clean up after one; \
    put the module in an `UnwindModule`, and take the cursor from `UnwindModule::at`";

/// What a call calls. A [`FunctionId`] stands for `Direct`.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Callee {
    /// This very function, even if it is virtual.
    Direct(FunctionId),
    /// The final overrider of this virtual function.
    Virtual(FunctionId),
    /// The function of this type that a pointer points to.
    Pointer(TypeId, Value),
    /// What a pointer to a member function selects, given that pointer's type and its address.
    Member(TypeId, Value),
}

impl From<FunctionId> for Callee {
    fn from(function: FunctionId) -> Self {
        Self::Direct(function)
    }
}

/// Emits C++ operations at the position of a `FunctionBuilder`. [`Embedder::at`] makes one, and
/// [`UnwindModule::at`](crate::UnwindModule::at) makes one that can also catch and clean up.
///
/// An operation may end the builder's current block, and then leaves it in a new one that is sealed.
/// One that fails emits nothing, unless it begins or ends a region: then give the function up.
pub struct Cursor<'a, 'f> {
    pub(crate) embedder: &'a mut Embedder,
    pub(crate) host: Host<'a>,
    pub(crate) builder: &'a mut FunctionBuilder<'f>,
}

/// The module in which a cursor's function is to be defined.
pub(crate) enum Host<'a> {
    Plain(&'a mut dyn Module),
    Unwinding(&'a mut dyn Unwinds),
}

impl Host<'_> {
    pub fn module(&mut self) -> &mut dyn Module {
        match self {
            Self::Plain(module) => *module,
            Self::Unwinding(module) => *module,
        }
    }
}

/// The operands of a call, and which of them are addresses of what they stand for.
#[derive(Default)]
pub(crate) struct Operands {
    pub values: Vec<(TypeId, Value)>,
    are_addresses: Vec<bool>,
}

impl Operands {
    pub fn arguments(
        &self,
        builder: &mut Builder,
        all: &[lowering::Value],
    ) -> Result<Vec<Argument>> {
        let argument = |(&value, &is_address): (&lowering::Value, &bool)| match is_address {
            true => builder.deref(value).map(Argument::Object),
            false => Ok(Argument::Value(value)),
        };
        all.iter().zip(&self.are_addresses).map(argument).collect()
    }
}

impl<'a, 'f> Cursor<'a, 'f> {
    pub(crate) fn new(
        embedder: &'a mut Embedder,
        host: Host<'a>,
        builder: &'a mut FunctionBuilder<'f>,
    ) -> Self {
        Self {
            embedder,
            host,
            builder,
        }
    }

    /// The function's builder, for instructions of your own.
    pub fn builder(&mut self) -> &mut FunctionBuilder<'f> {
        self.builder
    }

    /// Calls a function, and gives its result unless that is `void`.
    ///
    /// For a member function the object comes first, already converted to the function's class. An
    /// argument for `...` is an `i32`, an `i64` or an `f64`. An object that is not trivial for calls
    /// *is* the parameter: construct it for the call, and destroy it afterwards.
    pub fn call(
        &mut self,
        callee: impl Into<Callee>,
        arguments: &[Value],
    ) -> Result<Option<Value>> {
        self.call_with(None, callee.into(), arguments)
    }

    /// Calls a function whose result initialises the storage at `destination`. This is the only way
    /// to get a result that is no value of Cranelift's.
    pub fn call_into(
        &mut self,
        destination: Value,
        callee: impl Into<Callee>,
        arguments: &[Value],
    ) -> Result<()> {
        (self.call_with(Some(destination), callee.into(), arguments)).map(drop)
    }

    /// Constructs a complete object in the storage at `object`. [`Self::destroy`] and
    /// [`Self::destroy_later`] destroy it.
    pub fn construct(
        &mut self,
        object: Value,
        constructor: FunctionId,
        arguments: &[Value],
    ) -> Result<()> {
        let (class, signature) = shape(self.embedder.model(), constructor.into())?;
        let Some(class) = class else {
            return Err(Error::new("`construct` needs a constructor"));
        };
        let mut operands = Operands::default();
        self.add_address(&mut operands, class, object)?;
        self.add_arguments(&mut operands, signature.parameters(), arguments)?;
        let lowered = self.lower(&operands.values, |builder, values| {
            let arguments = operands.arguments(builder, values)?;
            builder.construct(place(arguments[0]), constructor, &arguments[1..])?;
            Ok(builder.void())
        });
        lowered.map(drop)
    }

    /// Converts a pointer to a `class` into one to a base. Each class in `path` is a base of the one
    /// before it, and a step may skip classes unless that is ambiguous. Null stays null.
    pub fn to_base(&mut self, pointer: Value, class: ClassId, path: &[ClassId]) -> Result<Value> {
        self.on_pointer(pointer, class, |builder, pointer| {
            builder.pointer_to_base(pointer, path)
        })
    }

    /// The reverse of [`Self::to_base`] with the same `class` and `path`: `static_cast`.
    pub fn to_derived(
        &mut self,
        pointer: Value,
        class: ClassId,
        path: &[ClassId],
    ) -> Result<Value> {
        let base = path.last().copied().unwrap_or(class);
        self.on_pointer(pointer, base, |builder, pointer| {
            builder.pointer_to_derived(pointer, class, path)
        })
    }

    /// `dynamic_cast<To*>` of a pointer to a `class`, down or across. `to` is the type of a class, or
    /// `void`.
    pub fn dynamic_cast(&mut self, pointer: Value, class: ClassId, to: TypeId) -> Result<Value> {
        let to = self.embedder.model_mut().pointer(to)?;
        self.on_pointer(pointer, class, |builder, pointer| {
            builder.dynamic_cast(pointer, to)
        })
    }

    /// `&typeid(T)`.
    pub fn type_info(&mut self, ty: TypeId) -> Result<Value> {
        self.lower(&[], |builder, _| builder.type_info(ty))
            .map(address)
    }

    /// `&typeid(*pointer)`, for a pointer to a polymorphic `class`. A null one throws
    /// `std::bad_typeid`.
    pub fn dynamic_type_info(&mut self, pointer: Value, class: ClassId) -> Result<Value> {
        self.on_pointer(pointer, class, |builder, pointer| {
            builder.pointee_type_info(pointer)
        })
    }

    /// Emits any other operations of the [`Builder`], such as `delete` or reading a bit-field.
    ///
    /// `record` gets each operand as a value of the C++ type beside it, and gives the result or
    /// [`Builder::void`]. Objects come and go by pointer, and its locals end with it. So do its try
    /// blocks and cleanups, and an exception that leaves them goes on to the regions around the cursor.
    pub fn lower(
        &mut self,
        operands: &[(TypeId, Value)],
        record: impl FnOnce(&mut Builder, &[lowering::Value]) -> Result<lowering::Value>,
    ) -> Result<Option<Value>> {
        let linked = self.record(operands, record)?;
        let values: Vec<Value> = operands.iter().map(|&(_, value)| value).collect();
        self.splice(&linked, &values)
    }

    fn splice(&mut self, linked: &Linked, operands: &[Value]) -> Result<Option<Value>> {
        let Linked { fragment, names } = linked;
        if !fragment.needs_tables() && !self.has_regions() {
            let (origin, actions) = (
                self.embedder.module.fragment_origin(),
                &mut Actions::default(),
            );
            return Ok(fragment.splice(origin, self.builder, operands, names, actions, None));
        }
        let (here, first) = (self.here()?, self.builder.func.dfg.num_insts());
        let (regions, origin, builder) = self.parts()?;
        regions.symbols.extend(linked.data());
        let (actions, pad) = (&mut regions.actions, regions.entries[here].pad.as_ref());
        let result = fragment.splice(origin, builder, operands, names, actions, pad);
        self.claim(first).map(|()| result)
    }

    /// Defines a function that no library is sure to export, such as an implicit destructor.
    fn define(&mut self, (id, signature, body): Owed) -> Result<()> {
        let (mut context, mut scratch) = (Context::new(), FunctionBuilderContext::new());
        context.func.signature = signature;
        let mut builder = FunctionBuilder::new(&mut context.func, &mut scratch);
        let entry = builder.create_block();
        builder.append_block_params_for_function_params(entry);
        builder.switch_to_block(entry);
        builder.seal_block(entry);
        let parameters = builder.block_params(entry).to_vec();
        let host = match &mut self.host {
            Host::Plain(module) => Host::Plain(&mut **module),
            Host::Unwinding(module) => Host::Unwinding(&mut **module),
        };
        let result = Cursor::new(self.embedder, host, &mut builder).splice(&body, &parameters)?;
        builder.ins().return_(result.as_slice());
        let module = self.host.module();
        builder.finalize(module.target_config());
        module
            .define_function(id, &mut context)
            .map_err(symbols::rejected)
    }

    /// Records a fragment, and has the module declare what it refers to.
    pub(crate) fn record(
        &mut self,
        operands: &[(TypeId, Value)],
        record: impl FnOnce(&mut Builder, &[lowering::Value]) -> Result<lowering::Value>,
    ) -> Result<Linked> {
        Target::from_triple(&self.host.module().isa().triple().to_string())?;
        self.check_position()?;
        for &(ty, value) in operands {
            self.check_operand(ty, value)?;
        }
        let types: Vec<TypeId> = operands.iter().map(|&(ty, _)| ty).collect();
        let fragment = self.embedder.module.record_fragment(&types, record)?;
        let has_tables = matches!(self.host, Host::Unwinding(_));
        let admit = |fragment: &Fragment| match fragment.needs_tables() && !has_tables {
            true => Err(Error::new(NO_TABLES)),
            false => Ok(()),
        };
        let (linked, owed) = symbols::provide(self.embedder, self.host.module(), fragment, admit)?;
        owed.into_iter().try_for_each(|it| self.define(it))?;
        Ok(linked)
    }

    fn has_regions(&mut self) -> bool {
        match &mut self.host {
            Host::Plain(_) => false,
            Host::Unwinding(module) => module.unfinished().has(self.builder.func),
        }
    }

    /// The function's regions, with what else is needed to add to them.
    pub(crate) fn parts(&mut self) -> Result<(&mut Regions, Origin<'_>, &mut FunctionBuilder<'f>)> {
        let Host::Unwinding(module) = &mut self.host else {
            return Err(Error::new(NO_TABLES));
        };
        let regions = (module.unfinished()).of(self.builder.func, self.embedder.serial)?;
        Ok((
            regions,
            self.embedder.module.fragment_origin(),
            self.builder,
        ))
    }

    pub(crate) fn regions(&mut self) -> Result<&mut Regions> {
        self.parts().map(|(regions, ..)| regions)
    }

    /// The index of the region that the builder's block is in.
    pub(crate) fn here(&mut self) -> Result<usize> {
        self.check_position()?;
        let (regions, _, builder) = self.parts()?;
        regions.region_of(
            builder.current_block().expect("it is checked"),
            builder.func,
        )
    }

    /// The landing pad for a call at the builder's position.
    pub(crate) fn pad_here(&mut self) -> Result<Option<Pad>> {
        if !self.has_regions() {
            return Ok(None);
        }
        let here = self.here()?;
        Ok(self.regions()?.entries[here].pad.clone())
    }

    /// Notes that the instructions from the one with this index on are a cursor's.
    pub(crate) fn claim(&mut self, first: usize) -> Result<()> {
        let (regions, _, builder) = self.parts()?;
        regions.claim(first, builder.func);
        Ok(())
    }

    pub(crate) fn is_in_open_block(&self) -> bool {
        let function = &*self.builder.func;
        self.builder.current_block().is_some_and(|block| {
            let last = function.layout.last_inst(block);
            last.is_none_or(|inst| !function.dfg.insts[inst].opcode().is_terminator())
        })
    }

    pub(crate) fn check_position(&self) -> Result<()> {
        let message = "the function builder is not in a block, or its block has ended";
        (self.is_in_open_block().then_some(())).ok_or_else(|| Error::new(message))
    }

    fn check_operand(&mut self, ty: TypeId, value: Value) -> Result<()> {
        let found = self.type_of(value)?;
        match self.embedder.module.native_scalar(ty)?.map(clif_type) {
            Some(wanted) if wanted != found => {
                let ty = self.embedder.model().describe_type(ty);
                let message =
                    format!("expected {wanted} for '{ty}', found {value}, which is {found}");
                Err(Error::new(message))
            }
            _ => Ok(()),
        }
    }

    fn type_of(&self, value: Value) -> Result<types::Type> {
        let values = &self.builder.func.dfg;
        (values
            .value_is_valid(value)
            .then(|| values.value_type(value)))
        .ok_or_else(|| Error::new(format!("{value} is not a value of this function")))
    }

    fn on_pointer(
        &mut self,
        pointer: Value,
        class: ClassId,
        record: impl FnOnce(&mut Builder, lowering::Value) -> Result<lowering::Value>,
    ) -> Result<Value> {
        let ty = self.embedder.model_mut().pointer(class.ty())?;
        (self.lower(&[(ty, pointer)], |builder, values| {
            record(builder, values[0])
        }))
        .map(address)
    }

    fn call_with(
        &mut self,
        destination: Option<Value>,
        callee: Callee,
        arguments: &[Value],
    ) -> Result<Option<Value>> {
        let (class, signature) = shape(self.embedder.model(), callee)?;
        let mut operands = Operands::default();
        if let Some(destination) = destination {
            self.add_address(&mut operands, signature.result(), destination)?;
        }
        if let Callee::Pointer(ty, address) | Callee::Member(ty, address) = callee {
            self.add_address(&mut operands, ty, address)?;
        }
        let first = operands.values.len();
        let this = class.map(|class| self.embedder.model_mut().pointer(class));
        let parameters = [this.transpose()?.as_slice(), signature.parameters()].concat();
        self.add_arguments(&mut operands, &parameters, arguments)?;
        self.lower(&operands.values, |builder, values| {
            let all = operands.arguments(builder, values)?;
            let callee = match callee {
                Callee::Direct(function) => lowering::Callee::Direct(function),
                Callee::Virtual(function) => lowering::Callee::Virtual(function),
                Callee::Pointer(..) => lowering::Callee::Pointer(values[first - 1]),
                Callee::Member(..) => {
                    lowering::Callee::Member(builder.load(place(all[first - 1]))?)
                }
            };
            if destination.is_none() {
                return builder.call(callee, &all[first..]);
            }
            builder.call_into(place(all[0]), callee, &all[first..])?;
            Ok(builder.void())
        })
    }

    fn add_address(&mut self, operands: &mut Operands, ty: TypeId, address: Value) -> Result<()> {
        let pointer = self.embedder.model_mut().pointer(ty)?;
        operands.values.push((pointer, address));
        operands.are_addresses.push(true);
        Ok(())
    }

    pub(crate) fn add_arguments(
        &mut self,
        operands: &mut Operands,
        parameters: &[TypeId],
        arguments: &[Value],
    ) -> Result<()> {
        for (index, &argument) in arguments.iter().enumerate() {
            let ty = match (parameters.get(index), self.type_of(argument)?) {
                (Some(&declared), _) => declared,
                (None, types::I32) => TypeId::INT,
                (None, types::I64) => TypeId::LONG,
                (None, types::F64) => TypeId::DOUBLE,
                (None, other) => {
                    let message = format!("argument {index} is {other}, and has no parameter");
                    return Err(Error::new(message));
                }
            };
            if self.embedder.module.native_scalar(ty)?.is_some() {
                operands.values.push((ty, argument));
                operands.are_addresses.push(false);
            } else {
                self.add_address(operands, ty, argument)?;
            }
        }
        Ok(())
    }
}

/// The type of a callee's object, if it has one, and its own type.
pub(crate) fn shape(model: &Model, callee: Callee) -> Result<(Option<TypeId>, FunctionType)> {
    let expected = |what: &str, ty: TypeId| {
        let found = model.describe_type(ty);
        Err(Error::new(format!("expected {what}, found '{found}'")))
    };
    let (class, ty) = match callee {
        Callee::Direct(id) | Callee::Virtual(id) => {
            let function = model.get(id)?;
            (function.kind().class().map(ClassId::ty), function.ty())
        }
        Callee::Pointer(ty, _) => (None, ty),
        Callee::Member(ty, _) => match *model.get(ty)? {
            Type::MemberPointer(class, member) => (Some(class), member),
            _ => return expected("a pointer to a member function", ty),
        },
    };
    match model.get(ty)? {
        Type::Function(signature) => Ok((class, signature.clone())),
        _ => expected("a function", ty),
    }
}

pub(crate) fn place(argument: Argument) -> Place {
    match argument {
        Argument::Object(place) => place,
        _ => unreachable!("the operand was added as an address"),
    }
}

fn address(result: Option<Value>) -> Value {
    result.expect("the operation gives a pointer")
}
