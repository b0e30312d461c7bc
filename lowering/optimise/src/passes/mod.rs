//! The passes, one in each file.

pub(crate) mod block_placement;
pub(crate) mod code_hoisting;
pub(crate) mod dce;
pub(crate) mod division_by_constant;
pub(crate) mod dse;
pub(crate) mod gvn;
pub(crate) mod if_conversion;
pub(crate) mod inline;
pub(crate) mod jump_threading;
pub(crate) mod licm;
pub(crate) mod load_pre;
pub(crate) mod loop_rotation;
pub(crate) mod loop_unrolling;
pub(crate) mod simplify;
pub(crate) mod simplify_cfg;
pub(crate) mod sroa;
