//! Gives Sema our layouts while it parses, so that it folds `sizeof` and `offsetof` with them.
//!
//! Until the unit is finished a class cannot be imported: its linkage, attributes and key function
//! may still change. So it is described in a model of its own, by no more than its shape. Nothing in
//! that has a name, and a member that is not of a class is only so many bytes.

use cxxlift_abi::{
    Bits, Bytes, Class, ClassId, ClassKey, Error, Function, Model, Result, Target, Type, TypeId,
};
use cxxlift_clang_bridge::{Decl, FieldShape, Layout, QualType, Reviser, Unit};
use cxxlift_itanium::{Abi, PrimaryBase, Rule};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::import::{qualifiers, shapes};
use crate::unit::Checking;

/// The layouts of one parse.
pub(crate) struct Layouts {
    ours: Shapes,
    /// Under `--verify-abi`, the same classes by Clang's rules.
    clangs: Option<Shapes>,
    /// The classes whose layout is not Clang's own, or that have such a class as a part.
    revised: FxHashSet<usize>,
}

impl Layouts {
    pub(crate) fn new(target: Target, clangs: Target, checking: Checking) -> Self {
        Self {
            ours: Shapes::new(target),
            clangs: (checking == Checking::Everything).then(|| Shapes::new(clangs)),
            revised: FxHashSet::default(),
        }
    }

    fn try_to_revise<'a>(&mut self, unit: Unit<'a>, class: Decl<'a>) -> Result<Option<Layout<'a>>> {
        let Some(theirs) = class.layout(unit) else {
            return Ok(None);
        };
        let ours = self.ours.layout(unit, class, &theirs)?;
        if let Some(clangs) = &mut self.clangs {
            // Clang has built on our layouts of the parts, so it is its own only if those are.
            let is_revised = |part: &Decl<'_>| self.revised.contains(&part.identity());
            let builds_on_ours = parts(unit, class).iter().any(is_revised);
            if !builds_on_ours && clangs.layout(unit, class, &theirs)? != theirs {
                return Err(Error::new(
                    "Clang has another layout, and no rule explains why",
                ));
            }
            (self.revised).extend((builds_on_ours || ours != theirs).then(|| class.identity()));
        }
        Ok((ours != theirs).then_some(ours))
    }
}

impl Reviser for Layouts {
    fn restart(&mut self) {
        for shapes in self.clangs.iter_mut().chain([&mut self.ours]) {
            *shapes = Shapes::new(shapes.model.target());
        }
        self.revised.clear();
    }

    fn packs_at_closing_brace(&self) -> bool {
        Rule::PACKS_AT_CLOSING_BRACE.holds(self.ours.model.target())
    }

    fn revise<'a>(
        &mut self,
        unit: Unit<'a>,
        class: Decl<'a>,
    ) -> Result<Option<Layout<'a>>, String> {
        self.try_to_revise(unit, class).map_err(|error| {
            let name = class.declared_type(unit).map(|ty| ty.spelling(unit));
            let fault = error.message().replace("class '?'", "it");
            format!("cannot lay out '{}': {fault}", name.unwrap_or_default())
        })
    }
}

/// The classes of a class's direct bases and members.
fn parts<'a>(unit: Unit<'a>, class: Decl<'a>) -> Vec<Decl<'a>> {
    let Some(facts) = class.class(unit) else {
        return Vec::new();
    };
    let members = facts
        .fields
        .iter()
        .filter_map(|it| it.ty()?.shape(unit).class);
    (facts.bases.iter().map(|base| base.class).chain(members)).collect()
}

struct Shapes {
    model: Model,
    abi: Abi,
    ids: FxHashMap<usize, ClassId>,
}

impl Shapes {
    fn new(target: Target) -> Self {
        let mut model = Model::new(target);
        model.trust_front_end();
        Self {
            model,
            abi: Abi::default(),
            ids: FxHashMap::default(),
        }
    }

    /// The layout of a class, in the form of Clang's.
    fn layout<'a>(
        &mut self,
        unit: Unit<'a>,
        class: Decl<'a>,
        theirs: &Layout<'a>,
    ) -> Result<Layout<'a>> {
        let id = self.class(unit, class)?;
        let ours = self.abi.layout(&self.model, id)?;
        let id_of = |base: Decl<'a>| self.ids[&base.identity()];
        let bytes = |offset: Option<Bytes>| offset.unwrap_or_default().get();

        let mut layout = theirs.clone();
        (layout.size, layout.align) = (ours.size().get(), ours.align().get());
        (layout.nvsize, layout.nvalign) = (ours.nvsize().get(), ours.nvalign().get());
        layout.dsize = ours.dsize().get();
        for (index, bits) in layout.field_bits.iter_mut().enumerate() {
            *bits = ours.field_offset(index).map_or(0, Bits::get);
        }
        for (base, offset) in &mut layout.bases {
            *offset = bytes(ours.base_offset(id_of(*base)));
        }
        for (base, offset) in &mut layout.virtual_bases {
            *offset = bytes(ours.virtual_base_offset(id_of(*base)));
        }
        let primary = ours.primary_base();
        let bases = theirs.bases.iter().chain(&theirs.virtual_bases);
        layout.primary_base = (bases.map(|&(base, _)| base))
            .find(|&base| primary.map(PrimaryBase::class) == Some(id_of(base)));
        layout.is_primary_virtual = matches!(primary, Some(PrimaryBase::Virtual(_)));
        Ok(layout)
    }

    fn class<'a>(&mut self, unit: Unit<'a>, decl: Decl<'a>) -> Result<ClassId> {
        if let Some(&id) = self.ids.get(&decl.identity()) {
            return Ok(id);
        }
        let incomplete = || Error::new("it has an incomplete part");
        let facts = decl.class(unit).ok_or_else(incomplete)?;
        let key = match facts.is_union {
            true => ClassKey::Union,
            false => ClassKey::Struct,
        };
        let id = self.model.declare_class(Class::new("?").with_key(key))?;
        let target = self.model.target();
        let mut definition = shapes::definition(target, &facts);
        for base in &facts.bases {
            definition = definition.with_base(shapes::base(base, self.class(unit, base.class)?));
        }
        let mut fields = Vec::with_capacity(facts.fields.len());
        for field in &facts.fields {
            let (ty, facts) = (field.ty().ok_or_else(incomplete)?, field.field(unit));
            let ty = self.ty(unit, ty, facts.width.is_some())?;
            fields.push(shapes::field(target, field.identifier(), ty, &facts));
        }
        let captures = shapes::captures(target, unit, decl);
        let describe = |ty| self.ty(unit, ty, false);
        definition = shapes::with_fields(definition, fields, captures, describe)?;
        if facts.is_dynamic {
            let ty = self.model.function_type(TypeId::VOID, [])?;
            let any = self.model.add_function(Function::method(id, "?", ty))?;
            definition = definition.with_virtual(any);
        }
        self.model.define_class(id, definition)?;
        self.ids.insert(decl.identity(), id);
        Ok(id)
    }

    /// A type that is laid out as that of a member.
    fn ty<'a>(&mut self, unit: Unit<'a>, member: QualType<'a>, is_integer: bool) -> Result<TypeId> {
        let shape = &member.shape(unit);
        let mut ty = match shape.class {
            Some(class) => self.class(unit, class)?.ty(),
            None if shape.is_reference => self.model.intern(Type::LValueReference(TypeId::CHAR))?,
            None => self.scalar(shape, is_integer)?,
        };
        if shape.is_atomic {
            shapes::check_atomic(self.model.target(), shape.size)?;
            ty = self.model.intern(Type::Atomic(ty))?;
        }
        ty = (self.model).intern(Type::Qualified(qualifiers(shape.qualifiers), ty))?;
        match shape.length {
            Some(length) => self.model.intern(Type::Array(ty, length)),
            None => Ok(ty),
        }
    }

    fn scalar(&mut self, shape: &FieldShape<'_>, is_integer: bool) -> Result<TypeId> {
        if is_integer && shape.size > shape.align && shape.align == 8 {
            let (is_signed, width) = (false, shape.size as u32 * 8);
            return self.model.intern(Type::BitInt { is_signed, width });
        }
        if is_integer && shape.size != shape.align {
            return Err(Error::new("the type of a bit-field is not supported"));
        }
        let unit = match shape.align {
            1 => TypeId::CHAR,
            2 => TypeId::SHORT,
            4 => TypeId::INT,
            8 => TypeId::LONG,
            16 => TypeId::INT128,
            bytes => (self.model).intern(Type::Vector(TypeId::CHAR, bytes as u32))?,
        };
        match shape.size / shape.align {
            count @ 2.. => self.model.intern(Type::Array(unit, Some(count))),
            _ => Ok(unit),
        }
    }
}
