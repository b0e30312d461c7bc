//! PODs for the purpose of layout (section 1.1), whose tail padding is never reused.

use cxxlift_abi::{ClassId, Model, PodObstacles};

use crate::dialect::layout::{
    CLOSURE_IS_POD, DECLARED_CONSTRUCTOR_ENDS_POD, EXPLICIT_CONSTRUCTOR_ENDS_POD,
    INELIGIBLE_MEMBER_KEEPS_POD, INITIALISER_KEEPS_POD, INSTANTIATED_CONSTRUCTOR_ENDS_POD,
    OVERLAPPING_MEMBER_ENDS_POD, PRIVATE_PADDING_ENDS_POD, UNSATISFIED_ASSIGNMENT_KEEPS_POD,
};

/// To ask the model binds it to its answer, so this is asked only when it matters.
pub(super) fn is_pod(model: &Model, class: ClassId) -> bool {
    let target = model.target();
    let heeded = PodObstacles::UNDISPUTED
        | PodObstacles::INITIALISER.when(!INITIALISER_KEEPS_POD.holds(target))
        | PodObstacles::DECLARED_CONSTRUCTOR.when(DECLARED_CONSTRUCTOR_ENDS_POD.holds(target))
        | PodObstacles::INSTANTIATED_CONSTRUCTOR
            .when(INSTANTIATED_CONSTRUCTOR_ENDS_POD.holds(target))
        | PodObstacles::EXPLICIT_CONSTRUCTOR.when(EXPLICIT_CONSTRUCTOR_ENDS_POD.holds(target))
        | PodObstacles::OVERLAPPING_MEMBER.when(OVERLAPPING_MEMBER_ENDS_POD.holds(target))
        | PodObstacles::PRIVATE_PADDING.when(PRIVATE_PADDING_ENDS_POD.holds(target))
        | PodObstacles::CLOSURE.when(!CLOSURE_IS_POD.holds(target))
        | PodObstacles::INELIGIBLE_MEMBER.when(!INELIGIBLE_MEMBER_KEEPS_POD.holds(target))
        | PodObstacles::UNSATISFIED_ASSIGNMENT
            .when(!UNSATISFIED_ASSIGNMENT_KEEPS_POD.holds(target));
    // In C not even an `_Atomic` member is an obstacle.
    target.is_c() || !model.has_pod_obstacle(class, heeded)
}
