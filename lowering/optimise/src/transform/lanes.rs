//! Reads and replaces a part of a vector: a lane, a half, or a half of a half.

use cxxlift_ir::{Convert, Half, LANES, Op, Scalar, Value};

use crate::editor::{Cursor, Editor};

/// The same bits as another type of the same size.
pub(crate) fn reinterpret(editor: &mut Editor, at: Cursor, value: Value, ty: Scalar) -> Value {
    match editor.ty(value) == ty {
        true => value,
        false => editor.emit(at, Op::Convert(Convert::Bits, value), ty),
    }
}

/// The part of this type that starts `offset` bytes into a vector.
pub(crate) fn extract(
    editor: &mut Editor,
    at: Cursor,
    vector: Value,
    offset: i32,
    ty: Scalar,
) -> Value {
    if editor.ty(vector).size() == ty.size() {
        return reinterpret(editor, at, vector, ty);
    }
    if let Some((half, inner, offset)) = half_with(editor, vector, offset) {
        let half = editor.emit(at, Op::Half(half, vector), inner);
        return extract(editor, at, half, offset, ty);
    }
    let (vector, index) = as_lanes(editor, at, vector, offset, ty);
    editor.emit(at, Op::ExtractLane(vector, index), ty)
}

/// The vector with another part, which starts `offset` bytes into it.
pub(crate) fn insert(
    editor: &mut Editor,
    at: Cursor,
    vector: Value,
    offset: i32,
    part: Value,
) -> Value {
    let (whole, ty) = (editor.ty(vector), editor.ty(part));
    let changed = if whole.size() == ty.size() {
        part
    } else if let Some((changed, inner, offset)) = half_with(editor, vector, offset) {
        let [low, high] = [Half::Low, Half::High].map(|half| {
            let old = editor.emit(at, Op::Half(half, vector), inner);
            if half == changed {
                insert(editor, at, old, offset, part)
            } else {
                old
            }
        });
        editor.emit(at, Op::Join(low, high), whole)
    } else {
        let (vector, index) = as_lanes(editor, at, vector, offset, ty);
        editor.emit(at, Op::InsertLane(vector, part, index), editor.ty(vector))
    };
    reinterpret(editor, at, changed, whole)
}

/// The half of a wide vector that holds an offset, the half's type, and the offset within it.
fn half_with(editor: &Editor, vector: Value, offset: i32) -> Option<(Half, Scalar, i32)> {
    let inner = Some(editor.ty(vector)).filter(|ty| ty.is_wide())?.half()?;
    let size = inner.size().get() as i32;
    Some((
        if offset < size { Half::Low } else { Half::High },
        inner,
        offset % size,
    ))
}

/// A vector of 16 bytes as lanes of this type, and the number of the lane at an offset.
fn as_lanes(
    editor: &mut Editor,
    at: Cursor,
    vector: Value,
    offset: i32,
    ty: Scalar,
) -> (Value, u8) {
    let lane = LANES.into_iter().find(|lane| lane.scalar() == ty);
    let lanes = Scalar::Vector(lane.expect("a part of such a vector is a lane"));
    (
        reinterpret(editor, at, vector, lanes),
        (offset as u64 / ty.size().get()) as u8,
    )
}
