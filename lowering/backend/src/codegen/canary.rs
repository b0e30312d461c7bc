//! Decides whether a function has a stack canary, and in which order its slots then lie.
//!
//! ```text
//! %rbp     the saved registers
//!          the canary
//!          buffers of characters
//!          other arrays
//!          slots whose address is taken
//!          other slots, and the rest of the frame
//!          a second canary, in a function that allocates
//!          what has been allocated
//! ```
//!
//! So what runs over the end of a buffer meets the canary, and no variable that is not an array. Spills
//! are usually above our part of the [`frame`](super::frame). In a function that indexes an array
//! variable or gives it out, the frame is made to move, which puts them below.

use cxxlift_ir::{Arrays, Body, EntityRef, Op, Program, Traits};

use super::survey::{Stack, Survey};
use super::tail_calls::exposed_values;
use crate::StackProtector;

/// The groups of slots in a frame with a canary, from the lowest up.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Tier {
    Private,
    Exposed,
    Array,
    Buffer,
}

/// Sets [`Survey::tiers`], if the function is to have a canary.
pub(super) fn choose(
    body: &Body,
    traits: Traits,
    survey: &mut Survey,
    program: &Program,
    protector: StackProtector,
) {
    if protector == StackProtector::None || traits.shuns_canary {
        return;
    }
    let mut tiers = vec![Tier::Private; body.slots.len()];
    let mut exposes_array = false;
    exposed_values(body, survey, program, |value| {
        if let Op::Slot(slot, _) = body.op(value) {
            tiers[slot.index()] = Tier::Exposed;
            exposes_array |= matches!(body.slots[slot].arrays, Arrays::Whole | Arrays::WholeBuffer);
        }
    });
    for &slot in &survey.slots {
        match body.slots[slot].arrays {
            Arrays::None => {}
            Arrays::Member | Arrays::Whole => tiers[slot.index()] = Tier::Array,
            Arrays::MemberBuffer | Arrays::WholeBuffer => tiers[slot.index()] = Tier::Buffer,
        }
    }
    let has = |least| survey.allocates || tiers.iter().any(|&tier| tier >= least);
    let is_needed = match protector {
        StackProtector::None | StackProtector::Explicit => false,
        StackProtector::Buffers => has(Tier::Buffer),
        StackProtector::Strong => has(Tier::Exposed),
        StackProtector::All => true,
    };
    if is_needed || traits.wants_canary {
        survey.tiers = Some(tiers);
        if exposes_array && survey.stack == Stack::Fixed {
            survey.stack = Stack::Moving;
        }
    }
}
