//! What the back end must know of how a program is compiled.

use std::ffi::OsString;

use cxxlift_ir::{Level, Placement};

use crate::{ControlFlowProtection, DebugInfo, SourcePaths, StackGuard, StackProtector};

/// Each field has the meaning of the setter of that name on `cxxlift_lowering::Options`.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Options {
    pub level: Level,
    pub placement: Placement,
    pub unique_symbols: bool,
    pub assembler_flags: Vec<OsString>,
    pub function_sections: bool,
    pub data_sections: bool,
    pub leaf_frames: bool,
    pub jump_tables: bool,
    pub sibling_calls: bool,
    pub stack_protector: StackProtector,
    pub stack_guard: StackGuard,
    pub control_flow_protection: ControlFlowProtection,
    pub debug_info: DebugInfo,
    /// Whether full debug information has every class of the model, and not only those that the object
    /// uses. It has no setter.
    pub describes_unused_types: bool,
    pub source_paths: SourcePaths,
    pub source_name: String,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            level: Level::O0,
            placement: Placement::Anywhere,
            unique_symbols: true,
            assembler_flags: Vec::new(),
            function_sections: false,
            data_sections: false,
            leaf_frames: false,
            jump_tables: true,
            sibling_calls: true,
            stack_protector: StackProtector::None,
            stack_guard: StackGuard::default(),
            control_flow_protection: ControlFlowProtection::None,
            debug_info: DebugInfo::None,
            describes_unused_types: true,
            source_paths: SourcePaths::default(),
            source_name: String::new(),
        }
    }
}

impl Options {
    /// Whether instructions keep their source locations.
    #[inline]
    pub fn keeps_locations(&self) -> bool {
        self.debug_info != DebugInfo::None
    }
}
