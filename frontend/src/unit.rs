//! One translation unit: first what it must define, then whatever that refers to.

use cxxlift_abi::{ClassId, Error, FunctionId, Linkage, Referent, Result, Target, ThreadModel};
use cxxlift_clang_bridge::{Decl, DeclKind, Settings, Unit, VTableOwner};
use cxxlift_lowering::{DebugInfo, Exceptions, Module, Moment, Needed, Options, Placement};
use rustc_hash::FxHashMap;

use crate::import::{Importer, Namesakes, Peer};
use crate::{body, instruction_sets, selection, verify};

/// How much of our ABI is compared with Clang's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Checking {
    /// Sizes and offsets, which Sema has folded into the program.
    Layouts,
    /// Virtual tables and names too.
    Everything,
}

/// The priority of a `constructor` or `destructor` attribute that gives none.
const DEFAULT_PRIORITY: u16 = u16::MAX;

const MODULES: &str = "C++20 modules are not supported";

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
    let mut translation = loop {
        let mut translation = Translation {
            importer: Importer::new(unit, peer, namesakes),
            module: new_module(unit, options.clone())?,
            symbols: None,
            named_for_assembly: Vec::new(),
            defined: Vec::new(),
        };
        translation.define_required();
        let outcome = translation.define_needed();
        translation.importer.check_errors(outcome)?;
        match translation
            .importer
            .more_namesakes(translation.module.model())
        {
            Some(more) => namesakes = more,
            None => break translation,
        }
    };
    (translation.importer).define_second_names(&mut translation.module, &translation.defined)?;
    translation.define_assembly_names()?;
    check(&translation.importer, &mut translation.module, checking)?;
    if translation.module.options().debug_info() == DebugInfo::Full {
        crate::debug::annotate(&mut translation.importer, &mut translation.module)?;
    }
    Ok(translation.module)
}

/// A module that holds only the classes that `selection` chooses, and those classes.
pub(crate) fn import_classes(
    unit: Unit<'_>,
    target: Target,
    names: &[String],
    checking: Checking,
) -> Result<(Module, Vec<ClassId>)> {
    let (mut importer, mut module) = (
        Importer::new(unit, Peer::Target, Namesakes::default()),
        new_module(unit, Options::new().with_target(target))?,
    );
    let classes = selection::select(&mut importer, &mut module, names)
        .map_err(|error| error.at(source_name(unit)))?;
    check(&importer, &mut module, checking)?;
    Ok((module, classes))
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
    let instruction_set = instruction_sets::of_unit(unit.target_features())?;
    let options =
        (options.clone()).with_target(options.target().with_instruction_set(instruction_set));
    let mut options = crate::verdicts::options::check(unit)
        .and_then(|()| apply(unit.settings(), options))
        .map_err(|error| error.at(source_name(unit)))?;
    for directory in unit.include_directories() {
        options = options.with_assembler_flags(["-I".as_ref(), directory.as_os_str()]);
    }
    if unit.has_static_tls() {
        options = options.with_thread_model(ThreadModel::Static);
    }
    let shape = unit.code_shape();
    let options = options
        .with_leaf_frames(shape.has_leaf_frames)
        .with_sibling_calls(shape.has_sibling_calls)
        .with_jump_tables(shape.has_jump_tables);
    let mut module = Module::new(options.with_source_name(source_name(unit)));
    module.model_mut().trust_front_end();
    Ok(module)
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

struct Translation<'a> {
    importer: Importer<'a>,
    module: Module,
    /// Every definition by its symbol, once an alias has asked for one.
    symbols: Option<FxHashMap<String, Decl<'a>>>,
    /// The definitions that assembly may call by their identifiers.
    named_for_assembly: Vec<Decl<'a>>,
    defined: Vec<FunctionId>,
}

impl<'a> Translation<'a> {
    fn define_required(&mut self) {
        let unit = self.importer.unit();
        for decl in unit.required_definitions() {
            self.define(decl);
        }
        for class in unit.vtables() {
            if class.vtable_owner(unit) == VTableOwner::ThisUnit {
                let outcome = self.importer.class(&mut self.module, class);
                self.importer.end_definition(class, outcome.map(drop));
            }
        }
    }

    fn define_needed(&mut self) -> Result<()> {
        while let Some(needed) = self.module.next_needed()? {
            let decl = match needed {
                Needed::Function(id) if let Some(decl) = self.importer.dispatched_by(id) => {
                    let outcome =
                        body::define_dispatcher(&mut self.importer, &mut self.module, decl, id);
                    self.importer.end_definition(decl, outcome);
                    None
                }
                Needed::Function(id) => self.importer.function_decl(id),
                Needed::Variable(id) => {
                    self.importer.define_static_object(&mut self.module, id)?;
                    self.importer.variable_decl(id)
                }
                _ => None,
            };
            if let Some(definition) = decl.and_then(Decl::definition) {
                self.define(definition);
            }
        }
        Ok(())
    }

    /// The importer keeps any error, so that the other definitions can show theirs.
    fn define(&mut self, decl: Decl<'a>) {
        let symbol = decl.symbol(self.importer.unit());
        self.importer.begin_definition(decl);
        if symbol.is_used && decl.has_assembly_name() {
            self.named_for_assembly.push(decl);
        }
        let result = match decl.kind() {
            DeclKind::Module => Err(Error::new(MODULES)),
            DeclKind::Assembly => {
                let location = self.importer.location(&mut self.module, decl.location());
                self.module.add_assembly(&decl.assembly_text(), location);
                Ok(())
            }
            DeclKind::Other => {
                let library = decl.requested_library().map(String::from_utf8_lossy);
                library
                    .into_iter()
                    .for_each(|name| self.module.request_library(name));
                Ok(())
            }
            _ if symbol.is_weak_reference => Ok(()),
            _ if !symbol.alias.is_empty() => self.define_alias(decl, symbol.alias),
            _ if !symbol.resolver.is_empty() => self.define_indirect(decl, symbol.resolver),
            DeclKind::Function => self.define_function(decl),
            _ => self.define_variable(decl),
        };
        self.importer.end_definition(decl, result);
        for kept in decl.used_statics() {
            self.define(kept);
        }
    }

    /// Gives a second, local symbol to each static in `extern "C"` that is marked `used`, unless its
    /// identifier could mean something else too.
    fn define_assembly_names(&mut self) -> Result<()> {
        let mut counts = FxHashMap::<&str, usize>::default();
        for decl in &self.named_for_assembly {
            *counts.entry(decl.identifier()).or_default() += 1;
        }
        for &decl in &self.named_for_assembly {
            if counts[decl.identifier()] == 1 {
                let referent = self.importer.referent(&mut self.module, decl)?;
                self.module.add_assembly_name(decl.identifier(), referent)?;
            }
        }
        Ok(())
    }

    fn define_function(&mut self, decl: Decl<'a>) -> Result<()> {
        let id = self.importer.function(&mut self.module, decl)?;
        body::define_function(&mut self.importer, &mut self.module, decl)?;
        self.defined.push(id);
        let facts = decl.function(self.importer.unit());
        for (moment, priority) in [
            (Moment::Start, facts.start_priority),
            (Moment::Exit, facts.exit_priority),
        ] {
            if let Some(priority) = priority {
                let priority = (priority != DEFAULT_PRIORITY).then_some(priority);
                self.module.run_at(id, moment, priority)?;
            }
        }
        Ok(())
    }

    fn define_variable(&mut self, decl: Decl<'a>) -> Result<()> {
        let Self {
            importer, module, ..
        } = self;
        let unit = importer.unit();
        let id = importer.variable(module, decl)?;
        if module.model()[id].linkage() == Linkage::AvailableExternally {
            return Ok(());
        }
        let value = decl.static_value(unit);
        importer.define_data(module, id, value)?;
        // The code that reaches a local static's declaration initialises it.
        let facts = decl.variable(unit);
        if !facts.is_local && (value.is_none() || facts.needs_destruction) {
            body::initialise_global(importer, module, decl)?;
        }
        Ok(())
    }

    fn define_alias(&mut self, decl: Decl<'a>, target: &[u8]) -> Result<()> {
        let target = String::from_utf8_lossy(target);
        let Some(aliased) = self.definition_of_symbol(&target) else {
            return Err(Error::new(format!(
                "the target of an alias, '{target}', is not defined in this file"
            )));
        };
        let [alias, aliased]: [Result<Referent>; 2] =
            [decl, aliased].map(|decl| self.importer.referent(&mut self.module, decl));
        self.module.define_alias(alias?, aliased?)
    }

    fn define_indirect(&mut self, decl: Decl<'a>, resolver: &[u8]) -> Result<()> {
        let name = String::from_utf8_lossy(resolver);
        let resolver = (self.definition_of_symbol(&name))
            .filter(|it| it.kind() == DeclKind::Function && it.definition().is_some());
        let Some(resolver) = resolver else {
            return Err(Error::new(format!(
                "the resolver of an ifunc, '{name}', is not a function that this file defines"
            )));
        };
        let [function, resolver] =
            [decl, resolver].map(|decl| self.importer.function(&mut self.module, decl));
        self.module.define_indirect_function(function?, resolver?)
    }

    /// The definition that a symbol stands for, through any aliases.
    fn definition_of_symbol(&mut self, symbol: &str) -> Option<Decl<'a>> {
        let Self {
            importer, module, ..
        } = self;
        let unit = importer.unit();
        let symbols = self.symbols.get_or_insert_with(|| {
            // A weak reference has the symbol of its target, and does not define it.
            let definitions = unit.all_definitions().into_iter();
            definitions
                .filter(|decl| !decl.symbol(unit).is_weak_reference)
                .filter_map(|decl| Some((importer.symbol(module, decl).ok()?, decl)))
                .collect()
        });
        let mut decl = *symbols.get(symbol)?;
        // A longer chain than this has a cycle.
        for _ in 0..symbols.len() {
            match decl.symbol(unit).alias {
                [] => return Some(decl),
                next => decl = *symbols.get(&*String::from_utf8_lossy(next))?,
            }
        }
        None
    }
}
