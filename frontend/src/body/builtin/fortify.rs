//! The builtins behind `_FORTIFY_SOURCE`.
//!
//! ```text
//! __memcpy_chk(to, from, n, room)      if n > room: __chk_fail();  memcpy(to, from, n)
//! ```
//!
//! The C library's wrappers are inlined, and the optimiser then finds the sizes. Spelling out the
//! test lets it remove that, and turn a small copy into moves. It cannot see where a member ends, so in a
//! function that calls such a wrapper, the address of an array carries the array's size.

use std::collections::hash_map::Entry;

use cxxlift_abi::{Checks, Function, FunctionType, Result, TypeId};
use cxxlift_clang_bridge::{ArrayBounds, CastKind, Expr, ExprKind};
use cxxlift_lowering::{Comparison, Estimate, Extent, Level, Value};

use super::Builtin;
use crate::body::Translator;
use crate::body::call::{Arguments, Position};

/// The bit of `__builtin_object_size`'s mode that asks about the innermost member.
const MEMBER: u128 = 1;
/// The bit that asks for a lower bound.
const MINIMUM: u128 = 2;

impl<'a> Translator<'_, '_, 'a> {
    pub(super) fn fortify_builtin(&mut self, builtin: Builtin<'a>) -> Result<Option<Value>> {
        Ok(Some(match (builtin.name, builtin.arguments) {
            ("object_size" | "dynamic_object_size", &[pointer, mode]) => {
                let mode = mode.evaluate_number(self.unit).unwrap_or_default();
                let extent = if mode & MEMBER == 0 {
                    Extent::Object
                } else {
                    Extent::Member
                };
                let (estimate, unknown) = match builtin.name {
                    _ if mode & MINIMUM != 0 => (Estimate::Least, 0),
                    "object_size" => (Estimate::Most, u64::MAX),
                    _ => (Estimate::Dynamic, u64::MAX),
                };
                // The operand is not evaluated, so it is translated only where its code will be dropped.
                if self.level() == Level::O0 || pointer.has_side_effects(self.unit) {
                    self.size_value(unknown)?
                } else {
                    let pointer = self.value(pointer)?;
                    let room = self.builder.room(pointer, extent, estimate)?;
                    match (builtin.name, mode) {
                        ("dynamic_object_size", MINIMUM) => self.exact_room_or(pointer, room)?,
                        _ => room,
                    }
                }
            }
            ("__memcpy_chk" | "__memmove_chk" | "__memset_chk", &[to, from, size, room]) => {
                let [to, from, size, room] = self.values([to, from, size, room])?;
                let fits = self.builder.compare(Comparison::Le, size, room)?;
                let [proceed, fail] = [(); 2].map(|()| self.builder.new_block());
                self.builder.branch(fits, proceed, fail)?;
                self.builder.start_block(fail)?;
                self.call_external("__chk_fail", TypeId::VOID, &[])?;
                self.builder.unreachable();
                self.builder.start_block(proceed)?;
                match builtin.name {
                    "__memcpy_chk" => self.builder.copy_bytes(to, from, size)?,
                    "__memmove_chk" => self.builder.move_bytes(to, from, size)?,
                    _ => self.builder.fill_bytes(to, from, size)?,
                }
                to
            }
            _ => return self.checked_print(builtin),
        }))
    }

    fn exact_room_or(&mut self, pointer: Value, otherwise: Value) -> Result<Value> {
        let exact = (self.builder).room(pointer, Extent::Object, Estimate::Dynamic)?;
        let unknown = self.size_value(u64::MAX)?;
        let is_known = self.builder.compare(Comparison::Ne, exact, unknown)?;
        self.builder.select(is_known, exact, otherwise)
    }

    fn level(&mut self) -> Level {
        self.builder.module().options().level()
    }

    /// Calls the checking form of `printf` or its like. Before version 2.40, the C library's headers do
    /// that for C++ only with g++'s `__builtin_va_arg_pack`.
    fn checked_print(&mut self, builtin: Builtin<'a>) -> Result<Option<Value>> {
        // A flag goes before the format. A function that writes to memory also takes the room there.
        let (name, format, writes_to_memory) = match builtin.function.identifier() {
            "sprintf" => ("__sprintf_chk", 1, true),
            "snprintf" => ("__snprintf_chk", 2, true),
            "printf" => ("__printf_chk", 0, false),
            "fprintf" => ("__fprintf_chk", 1, false),
            _ => return Ok(None),
        };
        let level = self.unit.fortify_level();
        if level < if writes_to_memory { 1 } else { 2 }
            || builtin.arguments.len() <= format
            || builtin.function.definition().is_some()
        {
            return Ok(None);
        }
        let (leading, rest) = builtin.arguments.split_at(format + 1);
        let mut fixed = leading
            .iter()
            .map(|&it| self.value(it))
            .collect::<Result<Vec<_>>>()?;
        if writes_to_memory {
            let extent = if level > 1 {
                Extent::Member
            } else {
                Extent::Object
            };
            let estimate = if level > 2 {
                Estimate::Dynamic
            } else {
                Estimate::Most
            };
            fixed.insert(format, self.builder.room(fixed[0], extent, estimate)?);
        }
        fixed.insert(
            format,
            self.builder.integer(TypeId::INT, i128::from(level) - 1)?,
        );
        let function = match self.importer.checked_prints.entry(name) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(entry) => {
                let ty = FunctionType::new(TypeId::INT, fixed.iter().map(|it| it.ty()));
                let model = self.builder.model_mut();
                let ty = model.intern(ty.with_variadic(true).with_noexcept(writes_to_memory))?;
                *entry.insert(model.add_function(Function::extern_c(name, ty))?)
            }
        };
        let mut arguments = Arguments::default();
        arguments.list.extend(fixed.into_iter().map(Into::into));
        self.push_arguments(&mut arguments, rest, Position::Last)?;
        self.hand_over(&arguments)?;
        self.builder.call(function, &arguments.list).map(Some)
    }

    /// Whether pointers are to carry their bounds, which would only hinder the optimiser elsewhere.
    fn measures_objects(&mut self) -> bool {
        let (definition, unit) = (self.definition, self.unit);
        self.level() != Level::O0
            && *(self.measures_objects).get_or_insert_with(|| definition.measures_objects(unit))
    }

    /// A pointer to new storage, with its size if anything here may ask for that.
    pub(in crate::body) fn with_object_bound(
        &mut self,
        start: Value,
        size: Value,
    ) -> Result<Value> {
        match self.measures_objects() {
            true => self.builder.bound(start, Extent::Object, size),
            false => Ok(start),
        }
    }

    /// The address of an array or of one of its elements, with the array's size, if the optimiser would
    /// not know that size and anything here may ask for it.
    pub(in crate::body) fn bounded_address(&mut self, object: Expr<'a>) -> Result<Option<Value>> {
        if !self.measures_objects() {
            return Ok(None);
        }
        // A sanitizer's check of an index must see the subscript.
        if let ExprKind::Subscript(first, index) = object.kind(self.unit)
            && let ExprKind::Cast(CastKind::Decay, array, _) = first.kind(self.unit)
            && array.array_bounds(self.unit) != ArrayBounds::Unknown
            && self.builder.checks() == Checks::NONE
        {
            let [first, index] = self.values([first, index])?;
            return self
                .offset_pointer(object, first, index, object.ty())
                .map(Some);
        }
        let extent = match object.array_bounds(self.unit) {
            ArrayBounds::Member => Extent::Member,
            ArrayBounds::Variable => Extent::Object,
            _ => return Ok(None),
        };
        let (array, size) = (self.place(object)?, self.dynamic_size(object.ty())?);
        let address = self.builder.address_of(array)?;
        self.builder.bound(address, extent, size).map(Some)
    }
}
