//! Bracketing code with `begin_branches` and `end_branches` never changes what it does.

use cxxlift_abi::{Function, FunctionId, Result, TypeId};
use cxxlift_lowering::{Block, Builder, Module, Options, Scope, When};

use crate::support::{define, run_with};

/// Each run answers `false` to one question, and throws at another.
const PROGRAM: &str = r#"
#include <cstdio>
int asked, refused, thrown;
extern "C" void note(int number) { printf("%d ", number); }
extern "C" bool ask(int) { if (++asked == thrown) throw 0; return asked != refused && asked < 40; }
extern "C" void chain();
int main() {
  for (refused = 1; refused < 26; refused++)
    for (thrown = 0; thrown < 26; thrown++) {
      try { asked = 0, chain(); } catch (int) { printf("thrown"); }
      puts("");
    }
}
"#;

/// What a chain holds beside its links.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Shape {
    Plain,
    Cancelled,
    Loop,
    InnerScope,
    TryBlock,
    SideEntry,
}

struct Chain<'b, 'm> {
    builder: &'b mut Builder<'m>,
    note: FunctionId,
    ask: FunctionId,
}

impl Chain<'_, '_> {
    fn note_later(&mut self, scope: Scope, number: i128) -> Result<cxxlift_lowering::Cleanup> {
        let number = self.builder.integer(TypeId::INT, number)?;
        self.builder.begin_cleanup(scope, When::Always)?;
        self.builder.call(self.note, &[number.into()])?;
        self.builder.end_cleanup()
    }

    /// Asks, and goes on if the answer is yes.
    fn ask(&mut self, otherwise: Block) -> Result<()> {
        let (next, unused) = (
            self.builder.new_block(),
            self.builder.integer(TypeId::INT, 0)?,
        );
        let answer = self.builder.call(self.ask, &[unused.into()])?;
        self.builder.branch(answer, next, otherwise)?;
        self.builder.start_block(next)
    }

    fn record(&mut self, shape: Shape, is_bracketed: bool) -> Result<()> {
        let scope = self.builder.scope();
        let [side, end] = [(); 2].map(|()| self.builder.new_block());
        if shape == Shape::SideEntry {
            self.ask(side)?;
        }
        let branches = self.builder.begin_branches();
        if shape == Shape::TryBlock {
            let mut block = self.builder.begin_try(&[None])?;
            self.ask(end)?;
            self.builder.jump(end)?;
            self.builder.begin_handler(&mut block)?;
            self.builder.end_try(block)?;
        }
        for number in 0..20 {
            self.ask(end)?;
            match (shape, number) {
                (Shape::Cancelled, 5) => {
                    let cleanup = self.note_later(scope, 100)?;
                    self.ask(end)?;
                    self.builder.disarm(cleanup)?;
                }
                (Shape::Loop, 5) => {
                    let top = self.builder.new_block();
                    self.builder.start_block(top)?;
                    self.note_later(scope, 100)?;
                    self.ask(top)?;
                }
                (Shape::InnerScope, 5) => {
                    let inner = self.builder.open_scope();
                    self.note_later(inner, 100)?;
                    self.note_later(scope, 101)?;
                    self.ask(end)?;
                    self.builder.close_scope(inner)?;
                }
                (Shape::SideEntry, 5) => {
                    self.builder.jump(end)?;
                    self.builder.start_block(side)?;
                }
                _ => {}
            }
            self.note_later(scope, number)?;
        }
        self.builder.start_block(end)?;
        match is_bracketed {
            true => self.builder.end_branches(branches),
            false => Ok(()),
        }
    }
}

fn run(shape: Shape, is_bracketed: bool) -> String {
    let mut module = Module::new(Options::new());
    let [note, ask] = [("note", TypeId::VOID), ("ask", TypeId::BOOL)].map(|(name, result)| {
        let model = module.model_mut();
        let ty = model.function_type(result, [TypeId::INT]).unwrap();
        model.add_function(Function::extern_c(name, ty)).unwrap()
    });
    let defined = define(&mut module, "chain", TypeId::VOID, &[], |builder| {
        Chain { builder, note, ask }.record(shape, is_bracketed)
    });
    defined.unwrap();
    run_with(module, PROGRAM)
}

#[test]
fn the_same_cleanups_run_in_the_same_order() {
    use Shape::{Cancelled, InnerScope, Loop, Plain, SideEntry, TryBlock};
    for shape in [Plain, Cancelled, Loop, InnerScope, TryBlock, SideEntry] {
        let expected = run(shape, false);
        assert!(expected.contains("19 18 17"), "{shape:?} has no full run");
        assert!(run(shape, true) == expected, "{shape:?}");
    }
}
