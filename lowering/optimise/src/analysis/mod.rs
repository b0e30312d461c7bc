//! What can be found out about a function or a program. Nothing here changes either.

pub(crate) mod alias;
pub(crate) mod call_graph;
pub(crate) mod cold;
pub(crate) mod conditions;
pub(crate) mod inline_cost;
pub(crate) mod loops;
pub(crate) mod phi_placement;
pub(crate) mod program_info;
pub(crate) mod slot_pieces;
