//! Imports C++ headers for a front end: Clang stays at hand, and is asked in C++.
//!
//! Each request becomes a line of C++ that Sema checks. The importer and the translator of a whole
//! unit then deal with what Sema made of it.

mod diagnostics;
mod expressions;
mod form;
mod lookup;
mod mirror;
mod mirror_members;
mod open;
mod supply;

use std::ffi::OsString;
use std::path::Path;
use std::sync::{Arc, PoisonError, RwLock};

use cxxlift_abi::{Error, Result, TypeId};
use cxxlift_clang_bridge::Session;
use cxxlift_lowering::{Module, Options};

pub use self::form::{Form, Operand, Resolution};
pub(crate) use self::mirror::PREFIX;
use self::open::{Open, Settings};
use self::supply::Shared;
use crate::import::Peer;
use crate::target::Choice;

/// The C++ headers that a front end's [`Module`] uses.
///
/// What a front end finds here is declared in the module's model, beside its own declarations. The
/// module takes the inline functions, instances and implicit members that it needs from the headers,
/// when it is compiled.
///
/// ```
/// use cxxlift_clang::lowering::model::{Function, TypeId};
/// use cxxlift_clang::lowering::{Options, Output, When};
/// use cxxlift_clang::{Form, Headers};
///
/// let (mut headers, mut module) = Headers::new(["-std=c++17"], Options::new())?;
/// headers.include(&mut module, "<string>")?;
/// let string = headers.find_type(&mut module, "std::string")?;
///
/// // unsigned long length() { std::string text("four"); return text.size(); }
/// let ty = module.model_mut().function_type(TypeId::UNSIGNED_LONG, [])?;
/// let length = module.model_mut().add_function(Function::free("length", ty))?;
/// let mut builder = module.define_function(length)?;
/// let (text, literal) = (builder.local(string)?, builder.string("four")?);
/// headers.construct(&mut builder, text, &[literal.into()])?;
/// builder.destroy_later(builder.scope(), text, When::Always)?;
/// let size = headers.evaluate(&mut builder, Form::Method("size"), &[text.into()])?;
/// let size = size.value(&mut builder)?;
/// builder.ret(size)?;
/// builder.finish()?;
///
/// let object = module.emit(Output::Object)?;
/// assert!(object.bytes().starts_with(b"\x7fELF"));
/// # Ok::<(), cxxlift_clang::lowering::model::Error>(())
/// ```
///
/// Whatever Clang refuses is an error value, after which the headers can be used as before. Nothing is
/// printed.
pub struct Headers {
    shared: Arc<Shared>,
    arguments: Vec<OsString>,
    settings: Settings,
    /// A type that only the module's model has.
    token: TypeId,
    /// The texts that have been parsed.
    texts: Vec<Vec<u8>>,
    /// A second Clang that has parsed those, and on which a new text is tried first.
    trial: Option<Session<Settings>>,
    warnings: Vec<String>,
}

impl Headers {
    /// Starts Clang with flags as `clang++` takes them, and makes the module that goes with them.
    ///
    /// The flags bear on `options` as those of an [`Invocation`](crate::Invocation) do, except that
    /// `-fPIC` is the default.
    pub fn new(
        flags: impl IntoIterator<Item = impl Into<OsString>>,
        options: Options,
    ) -> Result<(Self, Module)> {
        crate::verdicts::install();
        let flags = flags.into_iter().map(Into::into);
        let arguments: Vec<OsString> = ["-fPIC".into()].into_iter().chain(flags).collect();
        let mut settings = Settings {
            abi: Choice::default(),
            peer: Peer::of(&arguments),
        };
        settings.abi.complete_from(options.target());
        let session = start(&arguments, &settings, &[])?;
        let options = session.run(|open| {
            crate::unit::follow_arguments(open.dialogue.unit(), options.with_target(open.target))
        })?;
        let (mut module, shared) = (Module::new(options), Arc::new(Shared(RwLock::new(session))));
        module.set_supplier(shared.clone());
        let headers = Self {
            token: module.model_mut().pointer(TypeId::CHAR)?,
            shared,
            arguments,
            settings,
            texts: Vec::new(),
            trial: None,
            warnings: Vec::new(),
        };
        headers.define_source(&mut module)?;
        Ok((headers, module))
    }

    /// Does `#include`. A header is either in angle brackets, as `"<map>"` is, or the path of a file,
    /// which is looked for in the working directory and then where the flags say.
    ///
    /// The module gets whatever a source file would define for including it. A header that has an
    /// error leaves nothing behind, so it can be corrected and included again.
    pub fn include(
        &mut self,
        module: &mut impl AsMut<Module>,
        header: impl AsRef<Path>,
    ) -> Result<()> {
        let name = header.as_ref().as_os_str().as_encoded_bytes();
        let (open, name, close) = match name {
            [b'<', name @ .., b'>'] => (b'<', name, b'>'),
            _ => (b'"', name, b'"'),
        };
        if name
            .iter()
            .any(|&byte| [close, b'\n', b'\r', 0].contains(&byte))
        {
            let header = header.as_ref();
            return Err(Error::new(format!(
                "{header:?} cannot be the name of a header"
            )));
        }
        self.read(
            module.as_mut(),
            [b"#include ", &[open][..], name, &[close, b'\n']].concat(),
        )
    }

    /// The same for text that is in no file. Its errors stand in the file `<text>`.
    pub fn parse(&mut self, module: &mut impl AsMut<Module>, text: &str) -> Result<()> {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        self.read(
            module.as_mut(),
            format!("#line 1 \"<text>\"\n{text}\n").into(),
        )
    }

    /// The warnings that the headers have drawn so far, each with its position.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Clang cannot take back what it has parsed. While the module has nothing from it, it is simply
    /// started again after an error. Later than that, a second Clang tries the text first.
    fn read(&mut self, module: &mut Module, text: Vec<u8>) -> Result<()> {
        let is_in_use = self.enter(module, |open, _| Ok(open.is_in_use()))?;
        if is_in_use {
            let trial = match self.trial.take() {
                Some(trial) => trial,
                None => start(&self.arguments, &self.settings, &self.texts)?,
            };
            trial.run(|open| open.read(&text))?;
            self.trial = Some(trial);
        }
        let mut session = self
            .shared
            .0
            .write()
            .unwrap_or_else(PoisonError::into_inner);
        match session.run(|open| open.read(&text)) {
            Ok(warnings) => self.warnings.extend(warnings),
            Err(error) if is_in_use => {
                session.run(|open| open.dialogue.forget_declarations());
                self.trial = None;
                return Err(error);
            }
            Err(error) => {
                *session = start(&self.arguments, &self.settings, &self.texts)?;
                session.run(|open| open.dialogue.forget_declarations());
                return Err(error);
            }
        }
        drop(session);
        self.texts.push(text);
        self.define_source(module)
    }

    fn define_source(&self, module: &mut Module) -> Result<()> {
        self.enter(module, |open, module| {
            open.define_source(module);
            Ok(())
        })
    }

    fn enter<M: AsMut<Module> + Send, T: Send>(
        &self,
        module: &mut M,
        work: impl for<'a> FnOnce(&mut Open<'a>, &mut M) -> Result<T> + Send,
    ) -> Result<T> {
        match module.as_mut().model().get(self.token) {
            Ok(_) => self.shared.enter(module, work),
            Err(_) => Err(Error::new(
                "the module is not the one that these headers came with",
            )),
        }
    }
}

/// A session that has parsed some texts.
fn start(
    arguments: &[OsString],
    settings: &Settings,
    texts: &[Vec<u8>],
) -> Result<Session<Settings>> {
    let session = Session::start(arguments.to_vec(), settings.clone());
    let session = session.map_err(|error| Error::new(error.to_string()))?;
    session.run(|open| {
        open.read(b"")?;
        texts.iter().try_for_each(|text| open.read(text).map(drop))
    })?;
    Ok(session)
}
