//! Initialising and destroying the elements of an array.
//!
//! ```text
//! initialise      next = start; on leaving early: destroy [start, next)
//!                 for each element: initialise *next; next += 1
//! destroy         while end != start: end -= 1; destroy *end; on unwinding: destroy [start, end)
//! ```

use cxxlift_abi::{Align, Bytes, Result, TypeId};
use cxxlift_ir::{self as ir, Access, Binary, BlockId, Compare, Scalar};

use super::handles::Role;
use super::kinds::Kind;
use super::{Builder, Cleanup, Place, Value, When};
use crate::Exceptions;

/// An array whose elements are being initialised, in order. If an exception or a jump leaves the
/// scope before [`Builder::end_array`], those that are done are destroyed.
#[derive(Debug)]
#[must_use = "the array must be passed to `end_array`"]
pub struct ArrayInitialiser {
    element: TypeId,
    stride: Bytes,
    start: ir::Value,
    end: ir::Value,
    /// How many elements are done, unless a loop has run.
    done: Option<u64>,
    /// The cell that holds the address of the next element, if a cleanup needs it.
    progress: Option<(ir::Value, Cleanup)>,
    builder: u32,
}

/// A loop over the elements of an array that are not yet initialised.
#[derive(Debug)]
#[must_use = "the loop must be passed to `end_element_loop`"]
pub struct ElementLoop {
    element: Place,
    index: Value,
    header: BlockId,
    after: BlockId,
}

impl ElementLoop {
    /// The element to initialise.
    pub fn element(&self) -> Place {
        self.element
    }

    /// Its index, as an `unsigned long`.
    pub fn index(&self) -> Value {
        self.index
    }
}

/// # Initialising arrays
///
/// ```
/// # use cxxlift_lowering::{model::*, *};
/// # let mut module = Module::new(Options::new());
/// // void f() { long numbers[8] = {-1, 1, 2, 3, 4, 5, 6, 7}; }
/// # let model = module.model_mut();
/// # let ty = model.function_type(TypeId::VOID, [])?;
/// # let f = model.add_function(Function::free("f", ty))?;
/// # let mut builder = module.define_function(f)?;
/// let ty = builder.model_mut().array(TypeId::LONG, 8)?;
/// let numbers = builder.local(ty)?;
/// let mut array = builder.begin_array(numbers)?;
/// let first = builder.next_element(&mut array)?;
/// builder.initialise(first, &Constant::Integer(-1))?;
/// let each = builder.begin_element_loop(&mut array)?;
/// let index = builder.convert(each.index(), TypeId::LONG)?;
/// builder.store(each.element(), index)?;
/// builder.end_element_loop(&array, each)?;
/// builder.end_array(array)?;
/// # builder.finish()?;
/// # module.emit(Output::Object)?;
/// # Ok::<(), Error>(())
/// ```
impl Builder<'_> {
    /// Starts to initialise an array whose type has a length.
    pub fn begin_array(&mut self, array: Place) -> Result<ArrayInitialiser> {
        let start = self.whole_address(array)?;
        let Kind::Array(element, Some(length)) = self.kind(array.ty) else {
            return self.expected("an array with a length", array.ty);
        };
        let (start, count) = (self.materialise(start), self.word(length as i64));
        self.start_elements(element, start, count)
    }

    /// Starts to initialise the `count` elements that `first` points to.
    pub fn begin_elements(&mut self, first: Value, count: Value) -> Result<ArrayInitialiser> {
        let ((start, element), count) = (self.pointer_operand(first)?, self.index_operand(count)?);
        self.start_elements(element, start, count)
    }

    pub(super) fn start_elements(
        &mut self,
        element: TypeId,
        start: ir::Value,
        count: ir::Value,
    ) -> Result<ArrayInitialiser> {
        let stride = self.size_of(element)?;
        let end = self.advance(start, count, stride);
        let mut progress = None;
        if self.needs_destruction(element) {
            let cell = self.slot(Bytes::new(8), Align::EIGHT, self.scope().id);
            self.write(cell, start, Access::Plain);
            let cleanup = self.undo_if_abandoned(|builder| {
                let next = builder.read_word(cell);
                builder.destroy_range(element, start, next)
            })?;
            progress = Some((cell, cleanup));
        }
        let (done, builder) = (Some(0), self.serial);
        Ok(ArrayInitialiser {
            element,
            stride,
            start,
            end,
            done,
            progress,
            builder,
        })
    }

    pub(super) fn advance(
        &mut self,
        start: ir::Value,
        count: ir::Value,
        stride: Bytes,
    ) -> ir::Value {
        let distance = self.scale(count, stride);
        let address = self.displace_by(start.into(), distance);
        self.materialise(address)
    }

    /// The address of the next element, and its index. Every element before it counts as done.
    fn resume(&mut self, array: &ArrayInitialiser) -> Result<(ir::Value, u64)> {
        self.own(array.builder)?;
        let Some(done) = array.done else {
            return self.fail("all the elements of the array are initialised already");
        };
        let count = self.word(done as i64);
        let next = self.advance(array.start, count, array.stride);
        self.record_progress(array, next);
        Ok((next, done))
    }

    fn record_progress(&mut self, array: &ArrayInitialiser, next: ir::Value) {
        if let Some((cell, _)) = array.progress {
            self.write(cell, next, Access::Plain);
        }
    }

    /// The next element to initialise. The one before it now counts as done.
    pub fn next_element(&mut self, array: &mut ArrayInitialiser) -> Result<Place> {
        let (next, done) = self.resume(array)?;
        array.done = Some(done + 1);
        Ok(self.place(next, array.element, Role::Whole))
    }

    /// Starts a loop over the remaining elements. What is recorded until
    /// [`Self::end_element_loop`] runs once for each, and so do the cleanups that it adds.
    pub fn begin_element_loop(&mut self, array: &mut ArrayInitialiser) -> Result<ElementLoop> {
        let (first, done) = self.resume(array)?;
        array.done = None;
        let (header, after, done) = (self.block(), self.block(), self.word(done as i64));
        self.goto(header, [first, done]);
        self.enter(header);
        let [next, index] =
            [(); 2].map(|()| self.recording.body.add_parameter(header, Scalar::I64));
        self.record_progress(array, next);
        let has_more = self.cmp(Compare::Ne, next, array.end);
        self.proceed_if(has_more, after);
        Ok(ElementLoop {
            element: self.place(next, array.element, Role::Whole),
            index: self.value(index, TypeId::UNSIGNED_LONG),
            header,
            after,
        })
    }

    /// Ends the loop's body.
    pub fn end_element_loop(&mut self, array: &ArrayInitialiser, each: ElementLoop) -> Result<()> {
        self.own(array.builder)?;
        self.own(each.index.builder)?;
        let next = self.add_constant(each.element.address.base, array.stride.offset().get());
        let index = self.add_constant(each.index.raw, 1);
        self.record_progress(array, next);
        self.goto(each.header, [next, index]);
        self.enter(each.after);
        Ok(())
    }

    /// Zero-initialises the remaining elements.
    pub fn zero_remaining_elements(&mut self, array: &mut ArrayInitialiser) -> Result<()> {
        self.own(array.builder)?;
        let element = array.element;
        if !self.query(|abi, model| abi.is_zero_filled(model, element))? {
            let each = self.begin_element_loop(array)?;
            self.zero_initialise(each.element)?;
            return self.end_element_loop(array, each);
        }
        let (next, _) = self.resume(array)?;
        array.done = None;
        let (size, zero) = (self.distance(next, array.end), self.bits(Scalar::I32, 0));
        self.fill(next, zero, size)
    }

    /// `end - start`, folded when both are offsets from one address.
    fn distance(&mut self, start: ir::Value, end: ir::Value) -> ir::Value {
        let split = |value: ir::Value| match self.recording.body.op(value) {
            ir::Op::Slot(slot, offset) => (Err(slot), offset.into()),
            ir::Op::Binary(Binary::Add, base, amount) => match self.known(amount) {
                Some(amount) => (Ok(base), amount as i64),
                None => (Ok(value), 0),
            },
            _ => (Ok(value), 0),
        };
        match (split(start), split(end)) {
            ((a, from), (b, to)) if a == b => self.word(to.wrapping_sub(from)),
            _ => self.bin(Binary::Sub, end, start),
        }
    }

    /// Ends the initialisation. From here on, destroying the elements is the caller's business.
    pub fn end_array(&mut self, array: ArrayInitialiser) -> Result<()> {
        self.own(array.builder)?;
        array
            .progress
            .map_or(Ok(()), |(_, cleanup)| self.commit(cleanup))
    }

    /// Destroys the `count` elements that `first` points to, last first.
    pub fn destroy_elements(&mut self, first: Value, count: Value) -> Result<()> {
        let ((start, element), count) = (self.pointer_operand(first)?, self.index_operand(count)?);
        let stride = self.size_of(element)?;
        let end = self.advance(start, count, stride);
        self.destroy_range(element, start, end)
    }

    /// Destroys the innermost elements of `ty` that lie between two addresses.
    pub(super) fn destroy_range(
        &mut self,
        ty: TypeId,
        start: ir::Value,
        end: ir::Value,
    ) -> Result<()> {
        self.destroy_each(ty, start, end, self.module.options.exceptions)
    }

    fn destroy_each(
        &mut self,
        ty: TypeId,
        start: ir::Value,
        end: ir::Value,
        exceptions: Exceptions,
    ) -> Result<()> {
        let Some(destructor) = self.destructor_of(ty) else {
            return Ok(());
        };
        let element = self.model().innermost_element(ty);
        let stride = self.size_of(element)?.offset();
        let (header, after) = (self.block(), self.block());
        self.goto(header, [end]);
        self.enter(header);
        let end = self.recording.body.add_parameter(header, Scalar::I64);
        let has_more = self.cmp(Compare::Ne, end, start);
        self.proceed_if(has_more, after);
        let last = self.add_constant(end, -stride.get());
        let scope = self.open_scope();
        if exceptions == Exceptions::Enabled && !self.model().signature_of(destructor).is_noexcept()
        {
            self.begin_cleanup(scope, When::Unwinding)?;
            self.destroy_each(element, start, last, Exceptions::Disabled)?;
            self.end_cleanup()?;
        }
        self.destroy(self.place(last, element, Role::Whole))?;
        self.close_scope(scope)?;
        self.goto(header, [last]);
        self.enter(after);
        Ok(())
    }
}
