//! What the type rules of C and C++ say of an access to memory.
//!
//! A store may change the type of the bytes that it writes, as placement `new` does. So two tags that
//! exclude each other promise only this: a load with one never reads what a store with the other wrote.
//! They do not let a store move past another access.

/// A set of groups of scalar types, with one bit for each group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kinds(pub u32);

impl Kinds {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(u32::MAX);
    /// The group of `int`, which is the type of `errno`.
    pub const INT: Self = Self(1);

    pub fn meet(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn contain(self, other: Self) -> bool {
        other.0 & !self.0 == 0
    }
}

impl std::ops::BitOr for Kinds {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// The innermost data member that an access lies in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Member {
    /// A number for the class, or 0 if the member is not known.
    class: u16,
    /// Twice the member's offset, modulo the range, plus 1 if the member is no scalar.
    position: u16,
}

impl Member {
    pub const UNKNOWN: Self = Self {
        class: 0,
        position: 0,
    };

    /// A member of scalar type. Classes count from 1.
    pub fn new(class: usize, offset: u64) -> Self {
        let position = (offset as u16) << 1;
        match u16::try_from(class) {
            Ok(class @ 1..) => Self { class, position },
            _ => Self::UNKNOWN,
        }
    }

    /// The same member as an array or an object of a class, whose parts may be members themselves.
    #[must_use]
    pub fn as_aggregate(self) -> Self {
        let position = self.position | u16::from(self.class != 0);
        Self { position, ..self }
    }

    pub fn class(self) -> u16 {
        self.class
    }

    pub fn offset(self) -> u16 {
        self.position >> 1
    }

    pub fn is_aggregate(self) -> bool {
        self.position & 1 != 0
    }
}

/// The types that a load, a store or a copy may find in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tag {
    pub kinds: Kinds,
    pub member: Member,
}

impl Tag {
    /// The tag of an access by `char` or by `memcpy`.
    pub const ANY: Self = Self::of(Kinds::ALL);

    pub const fn of(kinds: Kinds) -> Self {
        let member = Member::UNKNOWN;
        Self { kinds, member }
    }

    /// The tag of one access that takes the place of two.
    #[must_use]
    pub fn common(self, other: Self) -> Self {
        match self.member == other.member {
            true => Self {
                kinds: self.kinds | other.kinds,
                ..self
            },
            false => Self::of(self.kinds | other.kinds),
        }
    }

    /// Whether a load with one tag never reads what a store with the other wrote.
    ///
    /// Members at one offset of different classes do not exclude each other, although the languages say
    /// so. Programs read one struct as another that starts alike.
    pub fn excludes(self, other: Self) -> bool {
        let (a, b) = (self.member, other.member);
        let is_scalar = |tag: Self| !tag.member.is_aggregate() && tag.kinds != Kinds::ALL;
        let are_different_members = a.class != 0
            && b.class != 0
            && a.offset() != b.offset()
            && (a.class == b.class || is_scalar(self) && is_scalar(other));
        !self.kinds.meet(other.kinds) || are_different_members
    }
}
