//! Initialising an object part by part: aggregates, arrays and closures.
//!
//! ```text
//! S s = {f(), g()};     build s.a; on leaving early: destroy s.a; build s.b; disarm
//! ```

use cxxlift_abi::{ClassId, ClassKey, Constant, Result, Type, TypeId};
use cxxlift_clang_bridge::{Expr, ExprKind, InitList};
use cxxlift_lowering::{ArrayInitialiser, Place, Value, When};
use smallvec::SmallVec;

use super::expression::Outcome;
use super::{Translator, unsupported};

/// An initialiser that has temporaries to keep is repeated for each element, up to this many.
const MOST_REPEATED_ELEMENTS: u64 = 4096;

/// How many elements of an array some initialisers are for.
pub(super) fn element_count(items: &[Expr<'_>]) -> u64 {
    let counts = items.iter().map(|item| item.embedded().len().max(1));
    counts.sum::<usize>() as u64
}

impl<'a> Translator<'_, '_, 'a> {
    /// If the object `is_cleared` already, the parts that are to be zero are passed over.
    pub(super) fn init_list(
        &mut self,
        object: Place,
        list: &InitList<'a>,
        is_cleared: bool,
    ) -> Result<()> {
        match (self.shape(object.ty()), list.items) {
            (&Type::Class(class), _) if self.builder.model()[class].key() == ClassKey::Union => {
                self.initialise_union(object, list, is_cleared)
            }
            (Type::Class(_), items) => {
                let is_left = |item: &Expr<'a>| !(is_cleared && self.is_zero(*item));
                let items: SmallVec<[_; 8]> = items
                    .iter()
                    .map(|&item| Some(item).filter(is_left))
                    .collect();
                self.initialise_parts(object, items.into_iter())
            }
            // A flexible array member has no elements.
            (Type::Array(_, None), []) => Ok(()),
            (&Type::Array(_, length), _) => {
                let mut array = self.builder.begin_array(object)?;
                self.initialise_listed(&mut array, list.items, is_cleared)?;
                match list.filler.zip(length) {
                    Some((filler, _)) if is_cleared && self.is_zero(filler) => {}
                    Some((filler, length))
                        if matches!(filler.kind(self.unit), ExprKind::InitList(_))
                            && filler.has_extended_temporary() =>
                    {
                        let count = length.saturating_sub(element_count(list.items));
                        self.repeat_filler(&mut array, filler, count)?;
                    }
                    _ => self.fill(&mut array, list.filler)?,
                }
                self.builder.end_array(array)
            }
            (_, []) => self.builder.zero_initialise(object),
            (&Type::Vector(lane, lanes), items) => {
                self.initialise_lanes(object, lane, lanes, items)
            }
            (&Type::Complex(part), items @ [_, _]) => self.initialise_lanes(object, part, 2, items),
            (_, &[only, ..]) => self.initialise(object, only),
        }
    }

    fn initialise_lanes(
        &mut self,
        object: Place,
        lane: TypeId,
        lanes: u32,
        items: &[Expr<'a>],
    ) -> Result<()> {
        let mut parts: Vec<Value> = items
            .iter()
            .map(|&item| self.value(item))
            .collect::<Result<_>>()?;
        parts.resize(
            lanes as usize,
            self.builder.constant(lane, &Constant::Zero)?,
        );
        let value = self.builder.from_parts(object.ty(), &parts)?;
        self.builder.store(object, value)
    }

    fn initialise_union(
        &mut self,
        object: Place,
        list: &InitList<'a>,
        is_cleared: bool,
    ) -> Result<()> {
        let item = list.items.first().copied();
        // Empty braces clear the whole union, and not only its first member.
        if item.is_none_or(|item| self.is_zero(item)) {
            if is_cleared {
                return Ok(());
            }
            self.builder.zero_initialise(object)?;
        }
        let Some(member) = list.union_member else {
            return Ok(());
        };
        let member = self.field(object, member)?;
        self.unfinished.push(object);
        match item {
            Some(item) => self.initialise_item(member, item)?,
            None => self.builder.zero_initialise(member)?,
        }
        self.unfinished.pop();
        Ok(())
    }

    pub(super) fn lambda(
        &mut self,
        expr: Expr<'a>,
        closure: Place,
        captures: &[Option<Expr<'a>>],
    ) -> Result<()> {
        if captures.contains(&None) {
            let class = expr
                .ty()
                .as_class()
                .and_then(|class| class.class(self.unit));
            for field in class.into_iter().flat_map(|class| class.fields) {
                if let Some(length) = field.captured_length() {
                    let (cell, length) = (self.field(closure, field)?, self.length(length)?);
                    self.builder.store(cell, length)?;
                }
            }
        }
        self.initialise_parts(closure, captures.iter().copied())
    }

    /// Initialises each base and named field of a class object in turn.
    fn initialise_parts(
        &mut self,
        object: Place,
        items: impl Iterator<Item = Option<Expr<'a>>>,
    ) -> Result<()> {
        let class = self.builder.model().as_class(object.ty());
        let parts = self.parts(
            object,
            class.ok_or_else(|| unsupported("this initialiser"))?,
        )?;
        let mut cleanups = Vec::new();
        self.unfinished.push(object);
        for (index, (&part, item)) in parts.iter().zip(items).enumerate() {
            let Some(item) = item else { continue };
            let is_flexible = matches!(self.shape(part.ty()), Type::Array(_, None));
            if is_flexible && matches!(item.kind(self.unit), ExprKind::Zero) {
                continue;
            }
            self.initialise_item(part, item)?;
            // A jump out of a statement expression abandons the object as an exception does.
            if index + 1 < parts.len() {
                cleanups.extend(self.builder.destroy_later(
                    self.builder.scope(),
                    part,
                    When::Always,
                )?);
            }
        }
        self.unfinished.pop();
        cleanups
            .into_iter()
            .try_for_each(|cleanup| self.builder.disarm(cleanup))
    }

    fn parts(&mut self, object: Place, class: ClassId) -> Result<Vec<Place>> {
        let definition = self.builder.model().definition(class)?;
        let bases: SmallVec<[_; 2]> = definition.bases().into();
        let fields = (0..)
            .zip(definition.fields())
            .filter(|(_, field)| !field.is_padding());
        let fields: SmallVec<[_; 8]> = fields.map(|(index, _)| class.field(index)).collect();
        let mut parts = Vec::with_capacity(bases.len() + fields.len());
        for base in bases {
            parts.push(self.builder.base_subobject(object, base)?);
        }
        for field in fields {
            parts.push(self.builder.field(object, field)?);
        }
        Ok(parts)
    }

    /// Initialises an array's first elements.
    fn initialise_listed(
        &mut self,
        array: &mut ArrayInitialiser,
        items: &[Expr<'a>],
        is_cleared: bool,
    ) -> Result<()> {
        for &item in items {
            let bytes = item.embedded();
            if bytes.is_empty() {
                let element = self.builder.next_element(array)?;
                if !(is_cleared && self.is_zero(item)) {
                    self.initialise_item(element, item)?;
                }
            }
            for &byte in bytes {
                let (element, ty) = (self.builder.next_element(array)?, self.ty(item.ty())?);
                let value = self.builder.integer(TypeId::INT, byte.into())?;
                let value = self.builder.convert(value, ty)?;
                self.builder.store(element, value)?;
            }
        }
        Ok(())
    }

    /// A loop would give every element the same temporaries, and those must outlive it.
    fn repeat_filler(
        &mut self,
        array: &mut ArrayInitialiser,
        filler: Expr<'a>,
        count: u64,
    ) -> Result<()> {
        let copies = count.saturating_mul(self.context.repetitions.unwrap_or(1));
        if copies > MOST_REPEATED_ELEMENTS {
            return Err(unsupported(format_args!(
                "extending the default temporaries of more than {MOST_REPEATED_ELEMENTS} elements"
            )));
        }
        self.with(
            |context| &mut context.repetitions,
            Some(copies),
            |this| {
                (0..count).try_for_each(|_| {
                    let element = this.builder.next_element(array)?;
                    this.initialise(element, filler)
                })
            },
        )
    }

    /// Initialises all the remaining elements of an array alike.
    fn fill(&mut self, array: &mut ArrayInitialiser, filler: Option<Expr<'a>>) -> Result<()> {
        match filler.map(|filler| (filler, filler.kind(self.unit))) {
            None | Some((_, ExprKind::Uninitialised)) => Ok(()),
            Some((_, ExprKind::Zero)) => self.builder.zero_remaining_elements(array),
            Some((filler, _)) => {
                self.each_element(array, |this, element, _| this.initialise(element, filler))
            }
        }
    }

    /// Initialises elements whose number is known only at run time, as `new[]` and variable-length
    /// arrays need. The initialiser's own type does not have the right length.
    pub(super) fn initialise_counted(
        &mut self,
        first: Value,
        count: Value,
        initialiser: Expr<'a>,
    ) -> Result<()> {
        let mut array = self.builder.begin_elements(first, count)?;
        match initialiser.kind(self.unit) {
            ExprKind::Full(inner) | ExprKind::BindTemporary(inner) => {
                self.initialise_counted(first, count, inner)?
            }
            ExprKind::Construct(call) if call.constructor.callee(self.unit).does_nothing => {
                if call.zeroed {
                    self.builder.zero_remaining_elements(&mut array)?;
                }
            }
            ExprKind::Construct(call) => {
                self.each_element(&mut array, |this, element, _| {
                    this.construct(element, &call)
                })?;
            }
            ExprKind::InitList(list) => {
                self.initialise_listed(&mut array, list.items, false)?;
                self.fill(&mut array, list.filler)?;
                if list.filler.is_none() {
                    self.builder.zero_remaining_elements(&mut array)?;
                }
            }
            ExprKind::Zero => self.builder.zero_remaining_elements(&mut array)?,
            ExprKind::String(units) => {
                self.builder.zero_remaining_elements(&mut array)?;
                let literal = self.place(initialiser)?;
                let (from, size) = (
                    self.builder.address_of(literal)?,
                    self.size_value(units.len() as u64)?,
                );
                self.builder.copy_bytes(first, from, size)?;
            }
            _ => return Err(unsupported("this initialiser of an array")),
        }
        self.builder.end_array(array)
    }

    /// Records a loop in which `initialise` is given each remaining element and its index.
    pub(super) fn each_element(
        &mut self,
        array: &mut ArrayInitialiser,
        initialise: impl FnOnce(&mut Self, Place, Value) -> Result<()>,
    ) -> Result<()> {
        let each = self.builder.begin_element_loop(array)?;
        initialise(self, each.element(), each.index())?;
        self.builder.end_element_loop(array, each)
    }

    /// Copies an array, as an implicit constructor, a capture or a structured binding does.
    pub(super) fn copy_array(
        &mut self,
        object: Place,
        source: Expr<'a>,
        element: Expr<'a>,
    ) -> Result<()> {
        let source = self.bind_opaque(source)?;
        let model = self.builder.model();
        if let (Outcome::Place(source), None) =
            (source, model.as_class(model.innermost_element(object.ty())))
        {
            return self.builder.copy(object, source);
        }
        let mut array = self.builder.begin_array(object)?;
        self.each_element(&mut array, |this, place, index| {
            this.with(
                |context| &mut context.array_index,
                Some(index),
                |this| this.initialise(place, element),
            )
        })?;
        self.builder.end_array(array)
    }

    /// A `std::initializer_list` holds its array's address, and then its length or its end.
    pub(super) fn initializer_list(&mut self, list: Place, array: Expr<'a>) -> Result<()> {
        let (array, class) = (self.place(array)?, self.builder.model().as_class(list.ty()));
        let fields = class.map(|class| self.parts(list, class)).transpose()?;
        let (Some(&[start, extent]), &Type::Array(_, Some(length))) =
            (fields.as_deref(), self.shape(array.ty()))
        else {
            return Err(unsupported("this library's std::initializer_list"));
        };
        let address = self.builder.address_of(array)?;
        let first = self.builder.convert(address, start.ty())?;
        self.builder.store(start, first)?;
        let mut value = self.size_value(length)?;
        if let Type::Pointer(_) = self.shape(extent.ty()) {
            value = self.builder.offset_pointer(first, value)?;
        }
        self.builder.store(extent, value)
    }
}
