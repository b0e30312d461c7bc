//! The code of functions and initialisers, which is refused until it can be translated.

use cxxlift_abi::Result;
use cxxlift_clang_bridge::Decl;
use cxxlift_lowering::Module;

use crate::import::Importer;

pub(crate) fn define_function<'a>(
    importer: &mut Importer<'a>,
    _: &mut Module,
    decl: Decl<'a>,
) -> Result<()> {
    Err(importer.error(decl.location(), "function bodies are not supported"))
}

pub(crate) fn initialise_global<'a>(
    importer: &mut Importer<'a>,
    _: &mut Module,
    decl: Decl<'a>,
) -> Result<()> {
    Err(importer.error(decl.location(), "dynamic initialisation is not supported"))
}

pub(crate) fn label_number(label: Decl<'_>) -> i128 {
    label.identifier().len() as i128
}
