//! One translation unit: first what it must define, then whatever that refers to.

use cxxlift_abi::{Error, Result, Target, ThreadModel};
use cxxlift_clang_bridge::{Settings, Unit, Waivers};
use cxxlift_lowering::{DebugInfo, Exceptions, Module, Options, Pass, Placement};

use crate::definitions::{Definer, MODULES};
use crate::import::{Importer, Namesakes, Peer};
use crate::{instruction_sets, selection, verify};

/// How much of our ABI is compared with Clang's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Checking {
    /// Sizes and offsets, which Sema has folded into the program.
    Layouts,
    /// Virtual tables and names too.
    Everything,
}

pub(crate) fn translate(
    unit: Unit<'_>,
    options: Options,
    checking: Checking,
    peer: Peer,
) -> Result<Module> {
    let verifies = cfg!(debug_assertions) || checking == Checking::Everything;
    let options = options.with_verification(verifies);
    let mut namesakes = Namesakes::default();
    // A name reaches the data that is made on the way, so namesakes mean starting again.
    let (mut definer, mut module) = loop {
        let mut definer = Definer::new(Importer::new(unit, peer, namesakes));
        let mut module = new_module(unit, options.clone())?;
        definer.define_required(&mut module);
        let outcome = define_needed(&mut definer, &mut module);
        definer.importer.check_errors(outcome)?;
        match definer.importer.more_namesakes(module.model()) {
            Some(more) => namesakes = more,
            None => break (definer, module),
        }
    };
    definer.define_other_names(&mut module)?;
    check(&definer.importer, &mut module, checking)?;
    if module.options().debug_info() == DebugInfo::Full {
        crate::debug::annotate(&mut definer.importer, &mut module, &mut Default::default())?;
    }
    Ok(module)
}

fn define_needed(definer: &mut Definer<'_>, module: &mut Module) -> Result<()> {
    while let Some(needed) = module.next_needed()? {
        definer.supply(module, needed)?;
    }
    Ok(())
}

/// A module that holds only what `selection` chooses for a report, and the list of that.
pub(crate) fn import_listing(
    unit: Unit<'_>,
    target: Target,
    names: selection::Names<'_>,
    checking: Checking,
) -> Result<(Module, cxxlift_itanium::Listing)> {
    let (mut importer, mut module) = (
        Importer::new(unit, Peer::Target, Namesakes::default()),
        new_module(unit, Options::new().with_target(target))?,
    );
    let listing = selection::select(&mut importer, &mut module, names)
        .map_err(|error| error.at(source_name(unit)))?;
    check(&importer, &mut module, checking)?;
    Ok((module, listing))
}

fn check(importer: &Importer<'_>, module: &mut Module, checking: Checking) -> Result<()> {
    if checking == Checking::Everything {
        eprintln!("{}", verify::compare(importer, module)?);
    }
    Ok(())
}

fn source_name(unit: Unit<'_>) -> String {
    String::from_utf8_lossy(unit.settings().source_name).into_owned()
}

fn new_module(unit: Unit<'_>, options: Options) -> Result<Module> {
    let options = follow_arguments(unit, options).map_err(|error| error.at(source_name(unit)))?;
    let mut module = Module::new(options.with_source_name(source_name(unit)));
    module.model_mut().trust_front_end();
    Ok(module)
}

/// The options as Clang's arguments change them.
pub(crate) fn follow_arguments(unit: Unit<'_>, options: Options) -> Result<Options> {
    let instruction_set = instruction_sets::of_unit(unit.target_features())?;
    let options =
        (options.clone()).with_target(options.target().with_instruction_set(instruction_set));
    crate::verdicts::options::check(unit)?;
    let mut options = crate::sanitizers::apply(unit, apply(unit.settings(), options)?)?;
    for directory in unit.include_directories() {
        options = options.with_assembler_flags(["-I".as_ref(), directory.as_os_str()]);
    }
    if unit.has_static_tls() {
        options = options.with_thread_model(ThreadModel::Static);
    }
    let options = waive(unit.waivers(), crate::hardening::apply(unit, options)?);
    let shape = unit.code_shape();
    Ok(options
        .with_leaf_frames(shape.has_leaf_frames)
        .with_sibling_calls(shape.has_sibling_calls)
        .with_jump_tables(shape.has_jump_tables))
}

/// The options without the assumptions that the unit takes back.
fn waive(waivers: Waivers, options: Options) -> Options {
    let given = options.assumptions();
    let kept = given
        .with_no_overflow(given.no_overflow() && !waivers.overflow)
        .with_type_rules(given.type_rules() && !waivers.types)
        .with_distinct_objects(given.distinct_objects() && !waivers.objects)
        .with_valid_references(given.valid_references() && !waivers.null)
        .with_any_float_order(given.any_float_order() && !waivers.float_order);
    // The loop that this pass would turn into a call of `memset` may be `memset` itself.
    let idioms = Pass::named("loop-idioms").filter(|_| waivers.library);
    (idioms.into_iter()).fold(options.with_assumptions(kept), Options::without_pass)
}

fn apply(settings: Settings<'_>, options: Options) -> Result<Options> {
    if settings.is_module {
        return Err(Error::new(MODULES));
    }
    let exceptions = match settings.exceptions {
        true => Exceptions::Enabled,
        false => Exceptions::Disabled,
    };
    let placement = match settings.is_for_shared_library {
        true => Placement::Anywhere,
        false => Placement::Executable,
    };
    Target::from_triple(settings.triple)?;
    Ok(options
        .with_exceptions(exceptions)
        .with_placement(placement)
        .with_thread_safe_statics(settings.thread_safe_statics)
        .with_function_sections(settings.function_sections)
        .with_data_sections(settings.data_sections))
}
