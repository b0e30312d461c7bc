//! The changes to a body that several passes make, and the steps that are never left out.

pub(crate) mod call_sites;
pub(crate) mod cloner;
pub(crate) mod compact;
pub(crate) mod debug_bindings;
pub(crate) mod declarations;
pub(crate) mod demotion;
pub(crate) mod early_exits;
pub(crate) mod fold;
pub(crate) mod lanes;
pub(crate) mod loop_entries;
pub(crate) mod moves;
pub(crate) mod prune;
pub(crate) mod strip_mining;
pub(crate) mod tail_duplication;
pub(crate) mod versioning;
