//! References to the parameters of functions (section 5.1.5.9), which say how many lists of
//! parameters lie between the reference and the declaration.

use cxxlift_abi::{Id, Result, TypeId};

use super::Mangler;
use crate::dialect::names::PARAMETERS_QUALIFIED;

/// The part of a function's declaration, or of a `requires` expression, that is being written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    Name,
    /// The declaration of a template parameter, within the name.
    TemplateParameter,
    Parameters,
    ClosureParameters,
    /// The result, or the requirements.
    Result,
    Constraint,
}

/// What lies around the part that is being written.
#[derive(Clone, Copy, Default)]
pub(super) struct Prototypes {
    functions: u32,
    /// Whether the parameters of the innermost function have all been seen.
    is_after_parameters: bool,
    /// g++ counts only the lists that it is in.
    lists: u32,
}

impl Mangler<'_> {
    pub(super) fn at(
        &mut self,
        place: Place,
        write: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let outer = self.prototypes;
        self.prototypes = Prototypes {
            functions: outer.functions + u32::from(place != Place::TemplateParameter),
            is_after_parameters: matches!(place, Place::Result | Place::Constraint),
            lists: outer.lists
                + u32::from(!matches!(
                    place,
                    Place::Name | Place::ClosureParameters | Place::Result
                )),
        };
        write(self)?;
        self.prototypes = outer;
        Ok(())
    }

    /// `<function-param>`.
    pub(super) fn function_parameter(
        &mut self,
        depth: u32,
        position: u32,
        ty: TypeId,
    ) -> Result<()> {
        if self.substitutions.is_keying() {
            let ty = self.representative(ty)?.index();
            self.display(format_args!("f{depth},{position},{ty}"));
            return Ok(());
        }
        let Prototypes {
            functions,
            is_after_parameters,
            lists,
        } = self.prototypes;
        let is_qualified = self.follows(PARAMETERS_QUALIFIED);
        let around = match is_qualified {
            true => functions - u32::from(is_after_parameters),
            false => lists,
        };
        match around.saturating_sub(depth).checked_sub(1) {
            Some(levels) => self.display(format_args!("fL{levels}p")),
            None => self.out.push_str("fp"),
        }
        if is_qualified {
            self.qualifiers(self.model.qualifiers(ty));
        }
        self.ordinal(position);
        Ok(())
    }
}
