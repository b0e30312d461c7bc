use std::ffi::{CStr, c_char};

pub use cxxlift_clang::lowering::model::*;
pub use cxxlift_clang::lowering::{Builder, Level, Module, Options, Place, Value, When};
pub use cxxlift_clang::{Form, Headers, Operand};
pub use cxxlift_jit::Jit;

/// Declares `log(text)`, and `Noisy`, which logs its special members under its one-letter name.
const PRELUDE: &str = r#"
namespace test {
inline char logged[512];
inline int length;
inline void log(const char* text) { while (*text) logged[length++] = *text++; logged[length++] = ' '; }
inline void log(long n) { char text[24]; __builtin_snprintf(text, 24, "%ld", n); log(text); }
inline const char* take() { logged[length ? length - 1 : 0] = 0; length = 0; return logged; }
struct Noisy {
  char name;
  void say(char what) const { char text[] = {what, name, 0}; log(text); }
  Noisy(char name = 'n') : name(name) { say('+'); }
  Noisy(const Noisy& other) : name(other.name) { say('c'); }
  Noisy(Noisy&& other) noexcept : name(other.name) { say('m'); other.name = '_'; }
  Noisy& operator=(const Noisy& other) { name = other.name; say('='); return *this; }
  ~Noisy() { say('-'); }
};
}
using test::Noisy;
"#;

pub struct World {
    pub headers: Headers,
    pub module: Module,
    pub jit: Jit,
    runs: u32,
}

/// A function in the making.
pub struct Code<'c> {
    pub headers: &'c mut Headers,
    pub builder: Builder<'c>,
}

/// Runs a test without the optimiser and with it.
pub fn at_each_level(source: &str, test: impl Fn(&mut World) -> Result<()>) {
    for level in [Level::O0, Level::O1] {
        let mut world = World::with(Options::new().with_level(level), source);
        test(&mut world).unwrap_or_else(|error| panic!("{level:?}: {error}"));
    }
}

impl World {
    pub fn new(source: &str) -> Self {
        Self::with(Options::new(), source)
    }

    pub fn with(options: Options, source: &str) -> Self {
        let (mut headers, mut module) = Headers::new(["-std=c++20"], options).unwrap();
        headers
            .parse(&mut module, &format!("{PRELUDE}{source}"))
            .unwrap();
        let jit = Jit::new().unwrap();
        Self {
            headers,
            module,
            jit,
            runs: 0,
        }
    }

    pub fn ty(&mut self, name: &str) -> TypeId {
        self.headers.find_type(&mut self.module, name).unwrap()
    }

    pub fn class(&mut self, name: &str) -> ClassId {
        self.headers.find_class(&mut self.module, name).unwrap()
    }

    pub fn define(
        &mut self,
        id: FunctionId,
        body: impl FnOnce(&mut Code) -> Result<()>,
    ) -> Result<()> {
        let builder = self.module.define_function(id)?;
        let mut code = Code {
            headers: &mut self.headers,
            builder,
        };
        body(&mut code)?;
        code.builder.finish()
    }

    /// Runs some code, and gives what it has logged.
    pub fn run(&mut self, body: impl FnOnce(&mut Code) -> Result<()>) -> Result<String> {
        self.runs += 1;
        let text = self.ty("const char*");
        let ty = self.module.model_mut().function_type(text, [])?;
        let name = format!("run{}", self.runs);
        let id = self
            .module
            .model_mut()
            .add_function(Function::free(&*name, ty))?;
        let outcome = self.define(id, |code| {
            let scope = code.builder.open_scope();
            body(code)?;
            code.builder.close_scope(scope)?;
            let log = code.call("test::take", &[])?.value(&mut code.builder)?;
            code.builder.ret(log)
        });
        outcome.inspect_err(|_| self.module.discard_part())?;
        unsafe { self.jit.load(&mut self.module)? };
        let run: unsafe extern "C-unwind" fn() -> *const c_char =
            self.jit.function(&self.module, id)?;
        self.jit.catch(|| {
            unsafe { CStr::from_ptr(run()) }
                .to_string_lossy()
                .into_owned()
        })
    }
}

impl Code<'_> {
    pub fn int(&mut self, value: i128) -> Operand {
        self.builder.integer(TypeId::INT, value).unwrap().into()
    }

    pub fn letter(&mut self, value: char) -> Operand {
        self.builder
            .integer(TypeId::CHAR, value as i128)
            .unwrap()
            .into()
    }

    pub fn text(&mut self, text: &str) -> Operand {
        self.builder.string(text).unwrap().into()
    }

    pub fn evaluate(&mut self, form: Form, operands: &[Operand]) -> Result<Operand> {
        self.headers.evaluate(&mut self.builder, form, operands)
    }

    pub fn call(&mut self, name: &str, operands: &[Operand]) -> Result<Operand> {
        self.evaluate(Form::Call(name), operands)
    }

    pub fn method(&mut self, name: &str, operands: &[Operand]) -> Result<Operand> {
        self.evaluate(Form::Method(name), operands)
    }

    pub fn operator(&mut self, token: &str, operands: &[Operand]) -> Result<Operand> {
        self.evaluate(Form::Operator(token), operands)
    }

    pub fn log(&mut self, operand: Operand) -> Result<()> {
        self.call("test::log", &[operand]).map(drop)
    }

    /// A local variable, which the builder itself initialises.
    pub fn local(
        &mut self,
        ty: TypeId,
        initialise: impl FnOnce(&mut Self, Place) -> Result<()>,
    ) -> Result<Place> {
        let place = self.builder.local(ty)?;
        initialise(self, place)?;
        self.builder
            .destroy_later(self.builder.scope(), place, When::Always)?;
        Ok(place)
    }

    /// `T variable(operands);`
    pub fn variable(&mut self, ty: TypeId, operands: &[Operand]) -> Result<Operand> {
        let place = self.local(ty, |code, place| {
            code.headers.construct(&mut code.builder, place, operands)
        });
        place.map(Operand::Place)
    }

    pub fn argument(&mut self, index: usize) -> Result<Operand> {
        let value: Value = self.builder.argument(index)?;
        Ok(value.into())
    }

    pub fn ret(&mut self, operand: Operand) -> Result<()> {
        let value = operand.value(&mut self.builder)?;
        self.builder.ret(value)
    }
}

#[track_caller]
pub fn assert_says<T: std::fmt::Debug>(outcome: Result<T>, parts: &[&str]) {
    let text = outcome.unwrap_err().to_string();
    assert!(
        parts.iter().all(|part| text.contains(part)),
        "{parts:?} are not in: {text}"
    );
    assert!(
        !text.contains("__cxxlift") && !text.contains("<built-in>"),
        "{text}"
    );
}
