//! A translation unit that never ends: Clang takes more text at any time, and keeps its diagnostics
//! instead of printing them.
//!
//! Clang stays on a thread of its own, as in any other run. A [`Session`] sends work there, and
//! waits for it.

use std::cell::RefCell;
use std::ffi::OsString;
use std::panic::{self, AssertUnwindSafe};
use std::pin::Pin;
use std::sync::mpsc;
use std::thread::{self, JoinHandle};

use crate::handle::{Decl, Expr, QualType, Unit};
use crate::session::{self, Circumstances, Error, Setup};

pub use ffi::{Diagnostic, Severity};

#[cxx::bridge(namespace = "cxxlift")]
mod ffi {
    /// How much a [`Diagnostic`] matters.
    #[derive(Debug)]
    enum Severity {
        /// It belongs to the error or the warning before it.
        Note,
        /// A warning or a remark.
        Warning,
        /// An error.
        Error,
    }

    /// One thing that Clang has said.
    #[derive(Clone, Debug)]
    struct Diagnostic {
        /// How much it matters.
        severity: Severity,
        /// `file:line:column`, or nothing for a place in a query.
        position: String,
        /// The message.
        text: String,
        /// It is an error in what Sema was instantiating, or defining for a class.
        is_in_instance: bool,
    }

    #[namespace = "clang"]
    unsafe extern "C++" {
        type Decl = crate::session::ffi::Decl;
        type Stmt = crate::session::ffi::Stmt;
    }

    unsafe extern "C++" {
        include!("dialogue.h");

        type Unit = crate::session::ffi::Unit;
        type Job = crate::session::ffi::Job;
        type Dialogue;

        fn open_dialogue(job: &Job) -> UniquePtr<Dialogue>;
        fn has_started(self: &Dialogue) -> bool;
        fn unit(self: &Dialogue) -> &Unit;
        fn parse(self: Pin<&mut Dialogue>, text: &[u8]);
        fn query(self: Pin<&mut Dialogue>, text: &str) -> *const Decl;
        fn aliased_type(self: Pin<&mut Dialogue>, name: &str) -> usize;
        fn declare_alias(self: Pin<&mut Dialogue>, name: &str, ty: usize);
        fn is_reserved(self: Pin<&mut Dialogue>, name: &str) -> bool;
        fn complete(self: Pin<&mut Dialogue>, ty: usize);
        fn settle(self: Pin<&mut Dialogue>, decl: &Decl) -> bool;
        fn instantiate(self: Pin<&mut Dialogue>, decl: &Decl) -> bool;
        fn forget_declarations(self: Pin<&mut Dialogue>);
        fn take_diagnostics(self: Pin<&mut Dialogue>) -> Vec<Diagnostic>;

        fn is_xvalue(expr: &Stmt) -> bool;
        fn has_errors(expr: &Stmt) -> bool;
        fn operators_delete(record: &Decl) -> Vec<usize>;
        fn enumerators(enumeration: &Decl) -> Vec<usize>;
    }
}

/// The open translation unit. Whatever any call here makes Clang say waits for
/// [`Self::take_diagnostics`].
#[derive(Clone, Copy)]
pub struct Dialogue<'a> {
    clang: &'a RefCell<cxx::UniquePtr<ffi::Dialogue>>,
    unit: Unit<'a>,
}

impl<'a> Dialogue<'a> {
    fn with<T>(self, call: impl FnOnce(Pin<&mut ffi::Dialogue>) -> T) -> T {
        call(self.clang.borrow_mut().pin_mut())
    }

    /// What has been parsed so far. Its lists hold what is new since [`Self::forget_declarations`].
    pub fn unit(self) -> Unit<'a> {
        self.unit
    }

    /// Parses source text, and instantiates what it uses.
    pub fn parse(self, text: &[u8]) {
        self.with(|it| it.parse(text));
    }

    /// The same without warnings, for text that the caller has made. It gives the last function or
    /// alias in the text, unless that or anything that it needs has an error.
    pub fn query(self, text: &str) -> Option<Decl<'a>> {
        Decl::from_pointer(self.with(|it| it.query(text)))
    }

    /// The type that an alias in the global namespace stands for.
    pub fn aliased_type(self, name: &str) -> Option<QualType<'a>> {
        QualType::from_word(self.with(|it| it.aliased_type(name)))
    }

    /// Declares such an alias.
    pub fn declare_alias(self, name: &str, ty: QualType<'a>) {
        self.with(|it| it.declare_alias(name, ty.word()));
    }

    /// Whether an identifier is a keyword or a macro.
    pub fn is_reserved(self, name: &str) -> bool {
        self.with(|it| it.is_reserved(name))
    }

    /// Instantiates the class that a type is or holds, if there is a template for it.
    pub fn complete(self, ty: QualType<'a>) {
        self.with(|it| it.complete(ty.word()));
    }

    /// Draws the conclusions that Sema leaves until first use: a function's exception
    /// specification, and a class's destructor with its `operator delete`. It says whether the
    /// declaration is free of errors.
    pub fn settle(self, decl: Decl<'a>) -> bool {
        self.with(|it| it.settle(decl.0))
    }

    /// Defines a function that is implicit or a template's instance, though no C++ code may use it.
    /// It says whether the declaration is free of errors.
    pub fn instantiate(self, decl: Decl<'a>) -> bool {
        self.with(|it| it.instantiate(decl.0))
    }

    /// Empties the unit's lists of declarations and virtual tables.
    pub fn forget_declarations(self) {
        self.with(|it| it.forget_declarations());
    }

    /// What Clang has said since the last call. It then goes on as if there had been no error.
    pub fn take_diagnostics(self) -> Vec<Diagnostic> {
        self.with(|it| it.take_diagnostics())
    }
}

impl Expr<'_> {
    /// Whether it designates an object that may be moved from.
    pub fn is_xvalue(self) -> bool {
        ffi::is_xvalue(self.0)
    }

    /// Whether Sema has put a stand-in for some part that has an error.
    pub fn has_errors(self) -> bool {
        ffi::has_errors(self.0)
    }
}

impl Decl<'_> {
    /// The functions `operator delete` that this definition of a class declares.
    pub fn operators_delete(self) -> Vec<Self> {
        Self::list(&ffi::operators_delete(self.0))
    }

    /// The enumerators of this enumeration, in order.
    pub fn enumerators(self) -> Vec<Self> {
        Self::list(&ffi::enumerators(self.0))
    }
}

/// Who lives on a [`Session`]'s thread, and so may keep handles of the AST.
pub trait Resident: Send + Sync + 'static {
    /// What it keeps.
    type State<'a>;

    /// Says how Clang is to be set up, once it has read its arguments.
    fn prepare(&self, circumstances: &Circumstances) -> Result<Setup, String>;

    /// Makes the state, once the predefined macros and any `-include` have been read.
    fn move_in<'a>(&self, dialogue: Dialogue<'a>) -> Self::State<'a>;
}

type Work<'w, R> = Box<dyn for<'a> FnOnce(&mut <R as Resident>::State<'a>) + Send + 'w>;

/// The thread of a [`Dialogue`]. Dropping it frees Clang's memory.
pub struct Session<R: Resident> {
    queue: Option<mpsc::Sender<Work<'static, R>>>,
    thread: Option<JoinHandle<Result<(), Error>>>,
}

impl<R: Resident> Session<R> {
    /// Starts Clang with arguments as `clang++` takes them, which name no input.
    pub fn start(mut arguments: Vec<OsString>, resident: R) -> Result<Self, Error> {
        arguments.extend(["-c", "-x", "c++", "/dev/null"].map(OsString::from));
        let (queue, works) = mpsc::channel::<Work<'static, R>>();
        let (announce, has_started) = mpsc::channel::<()>();
        let run = move || {
            let (resident, mut refusal) = (&resident, None);
            let refused = &mut refusal;
            let serve = move |job: crate::Job<'_>| {
                let mut clang = ffi::open_dialogue(job.0);
                if !clang.has_started() {
                    let said = clang.pin_mut().take_diagnostics();
                    *refused = said.into_iter().next().map(|it| it.text);
                    return;
                }
                let unit: *const ffi::Unit = clang.unit();
                let clang = &RefCell::new(clang);
                // SAFETY: the unit lives as long as `clang`, and Rust sees none of its bytes.
                let unit = Unit(unsafe { &*unit });
                let mut state = resident.move_in(Dialogue { clang, unit });
                if announce.send(()).is_ok() {
                    works.iter().for_each(|work| work(&mut state));
                }
            };
            session::converse(&arguments, |it| resident.prepare(it), serve)?;
            refusal.map_or(Ok(()), |cause| Err(Error::Refused(cause)))
        };
        let thread = thread::Builder::new().spawn(run).map_err(Error::Thread)?;
        if has_started.recv().is_err() {
            let outcome = thread.join().unwrap_or_else(|it| panic::resume_unwind(it));
            return Err(outcome.err().unwrap_or(Error::NothingToCompile));
        }
        Ok(Self {
            queue: Some(queue),
            thread: Some(thread),
        })
    }

    /// Runs `work` on the session's thread, and waits for it.
    pub fn run<T: Send>(&self, work: impl for<'a> FnOnce(&mut R::State<'a>) -> T + Send) -> T {
        let (reply, answer) = mpsc::sync_channel::<()>(1);
        let mut outcome = None;
        let slot = &mut outcome;
        let work: Work<'_, R> = Box::new(move |state| {
            // A panic must not unwind through Clang's frames.
            *slot = Some(panic::catch_unwind(AssertUnwindSafe(|| work(state))));
            drop(reply);
        });
        // SAFETY: this waits until `reply` is dropped, after which the work uses nothing that it
        // has borrowed.
        let work = unsafe { std::mem::transmute::<Work<'_, R>, Work<'static, R>>(work) };
        drop(self.queue.as_ref().map(|queue| queue.send(work)));
        answer.iter().for_each(drop);
        let outcome = outcome.expect("the session's thread lives as long as the session");
        outcome.unwrap_or_else(|it| panic::resume_unwind(it))
    }
}

impl<R: Resident> Drop for Session<R> {
    fn drop(&mut self) {
        drop(self.queue.take());
        drop(self.thread.take().map(JoinHandle::join));
    }
}
