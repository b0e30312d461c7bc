//! The versions of a function, the resolver that chooses one, and its tests of the processor.
//!
//! ```text
//! resolver     __cpu_indicator_init(); if (has avx2) return f.avx2; ...; return f.default
//! ```

use cxxlift_abi::{Function, FunctionId, FunctionType, Linkage, Result, Symbol, TypeId, Variable};
use cxxlift_clang_bridge::{Decl, Versioning, processor_test};
use cxxlift_lowering::{BinaryOp, Builder, Comparison, Module, Value};

use super::{define_body, unsupported};
use crate::import::Importer;

/// Defines what the definition of a function with versions gives: one version, or all the clones and
/// their dispatcher.
pub(super) fn define<'a>(
    importer: &mut Importer<'a>,
    module: &mut Module,
    definition: Decl<'a>,
    dispatcher: FunctionId,
) -> Result<()> {
    if module.model()[dispatcher].linkage() == Linkage::AvailableExternally {
        return Ok(());
    }
    for version in definition.versions(importer.unit()) {
        if version.decl.canonical() == definition.canonical() {
            let function = importer.version(module, &version)?;
            define_body(importer, module, definition, function)?;
            importer.define_second_version_name(module, &version)?;
        }
    }
    match definition.versioning() {
        Versioning::Clones => define_dispatcher(importer, module, definition, dispatcher),
        _ => Ok(()),
    }
}

/// Defines the indirect function that stands for the best version of a function.
pub(crate) fn define_dispatcher<'a>(
    importer: &mut Importer<'a>,
    module: &mut Module,
    decl: Decl<'a>,
    dispatcher: FunctionId,
) -> Result<()> {
    let resolver = importer.resolver(module, decl)?;
    let mut builder = module.define_function(resolver)?;
    // The loader runs a resolver before libgcc's own initialiser.
    let model = builder.model_mut();
    let ty = model.intern(FunctionType::new(TypeId::INT, []).with_noexcept(true))?;
    let examine = model.add_function(Function::extern_c("__cpu_indicator_init", ty))?;
    builder.call(examine, &[])?;
    for version in decl.versions(importer.unit()) {
        let function = importer.version(builder.module(), &version)?;
        let [chosen, next] = [(); 2].map(|()| builder.new_block());
        let names = version.features.iter().chain([&version.architecture]);
        let names = names.map(String::as_str).filter(|name| !name.is_empty());
        let is_suitable = test_processor(&mut builder, names)?;
        builder.branch(is_suitable, chosen, next)?;
        builder.start_block(chosen)?;
        let address = builder.function_pointer(function)?;
        let address = builder.bit_cast(address, TypeId::VOID_POINTER)?;
        builder.ret(address)?;
        builder.start_block(next)?;
    }
    builder.trap();
    builder.finish()?;
    module.define_indirect_function(dispatcher, resolver)
}

/// Whether the processor has all of these features, and is of this vendor or model.
pub(super) fn test_processor<'n>(
    builder: &mut Builder<'_>,
    names: impl IntoIterator<Item = &'n str>,
) -> Result<Value> {
    const MODEL: (&str, u64) = ("__cpu_model", 4);
    const MORE: (&str, u64) = ("__cpu_features2", 3);
    let test = processor_test(names)
        .map_err(|name| unsupported(format_args!("asking the processor for '{name}'")))?;
    let places = [(MODEL, 3), (MORE, 0), (MORE, 1), (MORE, 2)];
    let features = (places.into_iter().zip(test.features)).map(|(place, bits)| (place, bits, bits));
    let identity = ((MODEL, test.word), u32::MAX, test.identity);

    let mut holds = builder.boolean(true);
    for (((symbol, length), index), mask, wanted) in features.chain([identity]) {
        if wanted == 0 {
            continue;
        }
        let model = builder.model_mut();
        let ty = model.array(TypeId::UNSIGNED_INT, length)?;
        let words = Variable::new(symbol, ty).with_symbol(Symbol::Plain(symbol.to_owned()));
        let words = model.add_variable(words)?;
        let mut number = |it: u32| builder.integer(TypeId::UNSIGNED_INT, it.into());
        let (index, mask, wanted) = (number(index)?, number(mask)?, number(wanted)?);
        let words = builder.variable(words)?;
        let word = builder.element(words, index)?;
        let word = builder.load(word)?;
        let found = builder.binary(BinaryOp::And, word, mask)?;
        let matches = builder.compare(Comparison::Eq, found, wanted)?;
        holds = builder.select(holds, matches, holds)?;
    }
    Ok(holds)
}
