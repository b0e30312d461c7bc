//! One walk over the subobjects of an object, which answers both `dynamic_cast` and the conversion
//! of an exception to a base class.
//!
//! A chain of diamonds has exponentially many paths, so the walk skips a virtual base that it has
//! just left if it comes back by a path of the same kind.

use core::mem::MaybeUninit;

use super::{Base, Bases, Type};
use crate::vtable::VTable;

/// How many visits of virtual bases are remembered. Forgetting one costs only time.
const REMEMBERED: usize = 64;

/// What tells two subobjects of the same type apart.
pub(super) trait Place: Copy + PartialEq {
    /// The place of a direct base of the subobject that is here.
    fn of_base(self, base: &Base) -> Self;
}

/// The address of a live subobject.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Address(pub *const u8);

impl Place for Address {
    fn of_base(self, base: &Base) -> Self {
        let mut offset = base.offset();
        if base.is_virtual() {
            // SAFETY: a class with a virtual base is dynamic, and its table has this entry.
            offset = unsafe { VTable::of(self.0).offset(offset) };
        }
        Self(self.0.wrapping_offset(offset))
    }
}

/// A place when there is no object to read: an offset in a virtual base, or in the class itself.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Position {
    offset: isize,
    virtual_base: Option<Type>,
}

impl Place for Position {
    fn of_base(self, base: &Base) -> Self {
        let (offset, virtual_base) = match base.is_virtual() {
            true => (0, Some(base.ty)),
            false => (self.offset + base.offset(), self.virtual_base),
        };
        Self {
            offset,
            virtual_base,
        }
    }
}

/// The subobjects of one type that have been met.
#[derive(Clone, Copy)]
struct Met<P> {
    first: Option<P>,
    is_public: bool,
    is_ambiguous: bool,
}

impl<P: Place> Met<P> {
    const NONE: Self = Self {
        first: None,
        is_public: false,
        is_ambiguous: false,
    };

    fn add(&mut self, place: P, path: Path<P>, publicly: u8) {
        self.is_ambiguous |= *self.first.get_or_insert(place) != place;
        self.is_public |= path.has(publicly);
    }

    fn unique_public(&self) -> Option<P> {
        self.first.filter(|_| self.is_public && !self.is_ambiguous)
    }
}

/// How the walk came to a subobject. As two scalars, it stays in registers.
#[derive(Clone, Copy, PartialEq)]
struct Path<P> {
    facts: u8,
    /// The target that the path went through, or else the complete object.
    target: P,
}

/// Every step from the complete object was public.
const PUBLIC: u8 = 1;
/// The path went through a target.
const IN_TARGET: u8 = 2;
/// Every step from that target was public.
const PUBLIC_IN_TARGET: u8 = 4;

impl<P: Place> Path<P> {
    fn has(self, fact: u8) -> bool {
        self.facts & fact != 0
    }

    fn through(mut self, base: &Base) -> Self {
        if !base.is_public() {
            self.facts &= IN_TARGET;
        }
        self
    }
}

/// The latest visits of virtual bases.
struct Visits<P> {
    ring: [MaybeUninit<(P, Type, Path<P>)>; REMEMBERED],
    count: usize,
}

impl<P: Place> Visits<P> {
    fn contains(&self, place: P, ty: Type, path: Path<P>) -> bool {
        self.ring.iter().take(self.count).any(|visit| {
            // SAFETY: entries are filled in order, `count` times.
            let visit = unsafe { visit.assume_init_ref() };
            visit.1.is(ty) && visit.0 == place && visit.2 == path
        })
    }

    fn add(&mut self, place: P, ty: Type, path: Path<P>) {
        self.ring[self.count % REMEMBERED].write((place, ty, path));
        self.count += 1;
    }
}

/// What a walk looks for, and what it has found.
pub(super) struct Search<P> {
    target: Type,
    /// The subobject that a cast starts from.
    source: Option<(P, Type)>,
    targets: Met<P>,
    /// The targets that the source is a base of.
    targets_around_source: Met<P>,
    is_source_public: bool,
}

impl<P: Place> Search<P> {
    /// Walks over the object of type `ty` at `place`.
    #[inline]
    pub fn run(place: P, ty: Type, target: Type, source: Option<(P, Type)>) -> Self {
        let mut search = Self {
            target,
            source,
            targets: Met::NONE,
            targets_around_source: Met::NONE,
            is_source_public: false,
        };
        let mut visits = Visits {
            ring: [const { MaybeUninit::uninit() }; REMEMBERED],
            count: 0,
        };
        let path = Path {
            facts: PUBLIC,
            target: place,
        };
        search.visit(place, ty, path, &mut visits);
        search
    }

    /// The target, if it is an unambiguous public base of the object.
    pub fn public_base(&self) -> Option<P> {
        self.targets.unique_public()
    }

    /// The result of casting the source to the target ([expr.dynamic.cast]): down if it can be, and
    /// else across.
    pub fn cast(&self) -> Option<P> {
        let across = self.public_base().filter(|_| self.is_source_public);
        self.targets_around_source.unique_public().or(across)
    }

    /// Whether the source is a public base of the object.
    pub fn is_source_public(&self) -> bool {
        self.is_source_public
    }

    #[inline(always)]
    fn visit(&mut self, place: P, mut ty: Type, mut path: Path<P>, visits: &mut Visits<P>) {
        loop {
            if self.source == Some((place, ty)) {
                self.is_source_public |= path.has(PUBLIC);
                if path.has(IN_TARGET) {
                    (self.targets_around_source).add(path.target, path, PUBLIC_IN_TARGET);
                }
                // The target is no base of the source, or the cast would have been static.
                return;
            }
            // No class is its own base.
            if !path.has(IN_TARGET) && ty == self.target {
                self.targets.add(place, path, PUBLIC);
                path.facts |= IN_TARGET | PUBLIC_IN_TARGET;
                path.target = place;
            }
            match ty.bases() {
                Bases::None => return,
                Bases::Single(base) => ty = base,
                Bases::List(bases) => return self.visit_bases(place, bases, path, visits),
            }
        }
    }

    fn visit_bases(&mut self, place: P, bases: &[Base], path: Path<P>, visits: &mut Visits<P>) {
        for base in bases {
            let (place, path) = (place.of_base(base), path.through(base));
            // Only a base that has bases of its own costs more to visit than to look up.
            let is_shared = base.is_virtual() && !base.ty.is_root();
            if is_shared && visits.contains(place, base.ty, path) {
                continue;
            }
            self.visit(place, base.ty, path, visits);
            if is_shared {
                visits.add(place, base.ty, path);
            }
        }
    }
}
