//! Constructing and destroying objects, and the duties of constructors and destructors (Itanium
//! ABI 2.6).
//!
//! ```text
//! constructor     if complete: construct the virtual bases
//!                 construct the other bases; install the vtable pointers; members; body
//! destructor      install the vtable pointers; body; members; the non-virtual bases
//!                 if complete: destroy the virtual bases
//! ```
//!
//! One body is recorded for both variants. It always has a VTT: the complete variant supplies the
//! class's own.

use cxxlift_abi::{
    Base, ClassId, ClassKey, FunctionId, FunctionKind, Inheritance, Result, TypeId, Variant,
};
use cxxlift_ir::{self as ir, Op, Recorded, Scalar};
use cxxlift_itanium::Entity;

use super::handles::Role;
use super::kinds::Kind;
use super::{Argument, Block, Builder, Cleanup, Place, Purpose, Scope, When};
use crate::Exceptions;

/// # Constructing and destroying
///
/// ```
/// # use cxxlift_lowering::{model::*, *};
/// # let mut module = Module::new(Options::new());
/// // struct Lock { Lock(int); ~Lock(); };
/// // void f(int n) { Lock lock(n); }
/// # let model = module.model_mut();
/// # let lock = model.declare_class("Lock")?;
/// # let ty = model.function_type(TypeId::VOID, [TypeId::INT])?;
/// # model.add_function(Function::constructor(lock, ty))?;
/// # model.add_function(Function::destructor(lock, None))?;
/// # model.define_class(lock, ClassDefinition::new())?;
/// # let ty = model.function_type(TypeId::VOID, [TypeId::INT])?;
/// # let f = model.add_function(Function::free("f", ty))?;
/// # let mut builder = module.define_function(f)?;
/// let constructor = builder.model().find_method(lock, Unqualified::Constructor)?;
/// let (object, n) = (builder.local(lock.ty())?, builder.argument(0)?);
/// builder.construct(object, constructor, &[n.into()])?;
/// builder.destroy_later(builder.scope(), object, When::Always)?;
/// # builder.finish()?;
/// # module.emit(Output::Object)?;
/// # Ok::<(), Error>(())
/// ```
impl Builder<'_> {
    /// Runs a constructor. What `object` is decides the variant: a base from
    /// [`Self::base_subobject`], `*this` for a delegating constructor, or else a complete object.
    pub fn construct(
        &mut self,
        object: Place,
        constructor: FunctionId,
        arguments: &[Argument],
    ) -> Result<()> {
        let class = self.class_of(object)?;
        self.check(constructor)?;
        if self.model()[constructor].kind() != FunctionKind::Constructor(class) {
            let model = self.model();
            let (function, class) = (
                model.describe_function(constructor),
                model.describe_type(class.ty()),
            );
            return self.fail(format!("'{function}' is not a constructor of '{class}'"));
        }
        self.frame.has_done_duties |= object.role == Role::This;
        self.call_variant(object, constructor, arguments)
    }

    fn call_variant(
        &mut self,
        object: Place,
        function: FunctionId,
        arguments: &[Argument],
    ) -> Result<()> {
        let this = self.materialise(object.address);
        let call = |builder: &mut Self, variant: Variant, vtt: Option<ir::Value>| {
            let hidden: ir::Values = [this].into_iter().chain(vtt).collect();
            let callee = builder.direct(function, variant, &hidden)?;
            builder.call_resolved(callee, arguments, None).map(drop)
        };
        match (object.role, self.frame.vtt) {
            (Role::Base(vtt), _) => call(self, Variant::Base, vtt),
            (Role::This, None) => call(self, Variant::Base, None),
            (Role::This, vtt) => {
                let (as_base, done) = (self.begin_virtual_bases(object)?, self.block());
                call(self, Variant::Complete, None)?;
                self.goto(done, []);
                self.start_block(as_base)?;
                call(self, Variant::Base, vtt)?;
                self.enter(done);
                Ok(())
            }
            _ => call(self, Variant::Complete, None),
        }
    }

    pub(super) fn destructor_of(&self, ty: TypeId) -> Option<FunctionId> {
        let model = self.model();
        let class = model.as_class(model.innermost_element(ty))?;
        model.definition(class).ok()?.destructor()
    }

    /// Whether destroying an object of this type runs any code.
    pub fn needs_destruction(&self, ty: TypeId) -> bool {
        self.model().check(ty).is_ok() && self.destructor_of(ty).is_some()
    }

    fn require_destructible(&self, object: Place) -> Result<()> {
        self.own(object.builder)?;
        let model = self.model();
        match model.as_class(model.innermost_element(object.ty)) {
            Some(class) if model.has_deleted_destructor(class) => {
                let name = model.describe_type(class.ty());
                self.fail(format!("the destructor of '{name}' is deleted"))
            }
            _ => Ok(()),
        }
    }

    /// Destroys an object of any type, as that very type. If the destructor of an array's element
    /// throws, the other elements are still destroyed.
    pub fn destroy(&mut self, object: Place) -> Result<()> {
        self.require_destructible(object)?;
        match (self.destructor_of(object.ty), self.kind(object.ty)) {
            (Some(destructor), Kind::Class(_)) => self.call_variant(object, destructor, &[]),
            (Some(_), Kind::Array(_, Some(_))) => {
                let (start, size) = (self.materialise(object.address), self.size_of(object.ty)?);
                let end = self.add_constant(start, size.offset().get());
                self.destroy_range(object.ty, start, end)
            }
            _ => Ok(()),
        }
    }

    /// Adds a cleanup to `scope` that destroys an object, unless there is nothing to run.
    pub fn destroy_later(
        &mut self,
        scope: Scope,
        object: Place,
        when: When,
    ) -> Result<Option<Cleanup>> {
        self.require_destructible(object)?;
        let never_runs =
            when == When::Unwinding && self.module.options.exceptions == Exceptions::Disabled;
        if never_runs || !self.needs_destruction(object.ty) {
            return Ok(None);
        }
        self.begin_cleanup(scope, when)?;
        self.destroy(object)?;
        self.end_cleanup().map(Some)
    }

    /// A base of an object that is being initialised or destroyed: a direct non-virtual base, or
    /// any virtual one. Unlike [`Self::to_base`] it reads no virtual table, and what is constructed
    /// there gets the base-object variant.
    pub fn base_subobject(&mut self, object: Place, base: impl Into<Base>) -> Result<Place> {
        let (class, base): (ClassId, Base) = (self.class_of(object)?, base.into());
        self.check(base.class())?;
        let address = if base.is_virtual() {
            self.complete_virtual_base(object, class, base.class())?
        } else {
            match self
                .query(|abi, model| abi.layout(model, class))?
                .base_offset(base.class())
            {
                Some(offset) => self.displace(object.address, offset.offset().get()),
                None => return self.lacks_base(class, "direct non-virtual base", base.class()),
            }
        };
        let index = self.query(|abi, model| abi.sub_vtt_index(model, class, base))?;
        let vtt = index
            .map(|index| self.vtt_entry(object, class, index))
            .transpose()?;
        let ty = base.class().ty();
        Ok(self.part_of(object, address, ty, Role::Base(vtt)))
    }

    /// The address of an entry in the VTT that an object is built with.
    fn vtt_entry(&mut self, object: Place, class: ClassId, index: u32) -> Result<ir::Value> {
        let vtt = match (object.role, self.frame.vtt) {
            (Role::Base(Some(vtt)), _) | (Role::This, Some(vtt)) => vtt,
            _ => self.entity_address(Entity::Vtt(class))?,
        };
        Ok(self.add_constant(vtt, i64::from(index) * 8))
    }

    /// Starts the code that constructs an object's virtual bases. It runs only for a complete
    /// object, and ends where the returned block is started.
    pub fn begin_virtual_bases(&mut self, object: Place) -> Result<Block> {
        self.class_of(object)?;
        let after = self.new_block();
        match object.role {
            Role::This if self.frame.vtt.is_some() => {
                let is_complete = self.floating(Op::Recorded(Recorded::IsComplete), Scalar::I8);
                self.proceed_if(is_complete, after.id);
            }
            Role::Base(_) => self.goto(after.id, []),
            _ => {}
        }
        Ok(after)
    }

    /// Points an object's virtual table pointers at the tables of its class. A constructor does
    /// this after its bases and before its members. It must also do it before any initialiser of a
    /// base that converts `this` to a virtual base.
    pub fn install_vtable_pointers(&mut self, object: Place) -> Result<()> {
        let class = self.class_of(object)?;
        self.frame.has_done_duties |= object.role == Role::This;
        let may_be_base = matches!(object.role, Role::This | Role::Base(_));
        let object = Place {
            role: if may_be_base {
                object.role
            } else {
                Role::Whole
            },
            ..object
        };
        let pointers = self.query(|abi, model| abi.vtable_pointers(model, class))?;
        // The object's own pointer comes first, since virtual bases are found through it.
        for pointer in pointers.iter() {
            let vtable = match pointer.vtt_index().filter(|_| may_be_base) {
                Some(index) => {
                    let entry = self.vtt_entry(object, class, index)?;
                    self.read_word(entry)
                }
                None => {
                    let group = self.entity_address(Entity::VTable(class))?;
                    self.add_constant(group, pointer.address_point().offset().get())
                }
            };
            let address =
                self.locate_base(object, class, pointer.virtual_base(), pointer.offset())?;
            self.write_vtable_pointer(address, vtable)?;
        }
        Ok(())
    }

    /// Starts a destructor's body. It installs the virtual table pointers, and has the members and
    /// bases destroyed when the current scope is left. Only a function-try-block comes before it.
    pub fn begin_destructor_body(&mut self) -> Result<()> {
        let object = self.this_object()?;
        let (class, scope) = (self.class_of(object)?, self.scope());
        let definition = self.located(self.model().definition(class))?;
        let bases: Vec<Base> = definition
            .bases()
            .iter()
            .copied()
            .filter(|base| !base.is_virtual())
            .collect();
        let is_union = self.model()[class].key() == ClassKey::Union;
        let fields = (0..).zip(definition.fields());
        let fields: Vec<u32> = fields
            .filter(|(_, field)| !is_union && self.needs_destruction(field.ty()))
            .map(|(index, _)| index)
            .collect();

        let layout = self.query(|abi, model| abi.layout(model, class))?;
        if !layout.virtual_bases().is_empty() {
            let after = self.begin_virtual_bases(object)?;
            for &(base, _) in layout.virtual_bases() {
                self.destroy_base_later(object, Base::new(base, Inheritance::Virtual))?;
            }
            self.start_block(after)?;
        }
        for base in bases {
            self.destroy_base_later(object, base)?;
        }
        for index in fields {
            let field = self.field(object, class.field(index))?;
            self.destroy_later(scope, field, When::Always)?;
        }
        self.install_vtable_pointers(object)
    }

    fn destroy_base_later(&mut self, object: Place, base: Base) -> Result<()> {
        if self.needs_destruction(base.class().ty()) {
            let base = self.base_subobject(object, base)?;
            self.destroy_later(self.scope(), base, When::Always)?;
        }
        Ok(())
    }

    /// Fails if a constructor or destructor has left out the step that the ABI relies on.
    pub(super) fn check_lifetime_duties(&mut self) -> Result<()> {
        let (Purpose::Function(function), false) = (self.purpose, self.frame.has_done_duties)
        else {
            return Ok(());
        };
        match self.model()[function].kind() {
            FunctionKind::Destructor(_) => {
                self.fail("a destructor must call `begin_destructor_body`")
            }
            FunctionKind::Constructor(class)
                if self
                    .query(|abi, model| abi.layout(model, class))?
                    .is_dynamic() =>
            {
                let class = self.model().describe_type(class.ty());
                self.fail(format!(
                    "'{class}' has a virtual table, so its constructor must call \
                    `begin_constructor_body` or `install_vtable_pointers`"
                ))
            }
            _ => Ok(()),
        }
    }
}
