//! Random functions, each emitted through a cursor and written as C++ at the same time.

use cranelift_codegen::ir::{
    Block, InstBuilder, MemFlagsData, StackSlotData, StackSlotKind, Value, types,
};
use cranelift_frontend::Variable;
use cranelift_module::{FuncId, Module};
use cxxlift_embed::lowering::When;
use cxxlift_embed::model::{Result, TypeId};
use cxxlift_embed::{Cursor, Region};
use fastrand::Rng;

use crate::library::{Compiler, Host, unary};

const FUNCTIONS: usize = 40;
const DEPTH: u32 = 4;

/// Defines the functions. Gives them, and C++ in which `check_random` compares them with their twins.
pub fn define_all<M: Module>(compiler: &mut Compiler<M>) -> (Vec<FuncId>, String) {
    let (mut ids, mut text) = (Vec::<FuncId>::new(), String::new());
    for index in 0..FUNCTIONS {
        text += &format!("static long f{index}(long x) {{\n");
        let id = compiler.define(|host| {
            let x = host.builder.declare_var(types::I64);
            host.builder.def_var(x, host.argument);
            let mut writer = Writer {
                host,
                text: &mut text,
                random: Rng::with_seed(index as u64),
                x,
                earlier: &ids,
                regions: Vec::new(),
                loops: Vec::new(),
                handlers: 0,
            };
            writer.statements(DEPTH)?;
            Ok(host.builder.use_var(x))
        });
        ids.push(id.unwrap());
        text += "return x; }\n";
    }
    let twins: String = (0..FUNCTIONS).map(|index| format!("f{index}, ")).collect();
    text += &format!(
        "extern \"C\" int check_random(Function* functions) {{
           Function twins[] = {{{twins}}};
           return compare(functions, twins, {FUNCTIONS}); }}\n"
    );
    (ids, text)
}

struct Writer<'w, 'a, 'f, M> {
    host: &'w mut Host<'a, 'f, M>,
    text: &'w mut String,
    random: Rng,
    /// A variable that every part of the function reads and changes.
    x: Variable,
    earlier: &'w [FuncId],
    regions: Vec<Region>,
    /// For each loop, the block after it and the number of regions around it.
    loops: Vec<(Block, usize)>,
    /// How many handlers are around the position.
    handlers: u32,
}

impl<M: Module> Writer<'_, '_, '_, M> {
    fn write(&mut self, line: &str) {
        *self.text += line;
        self.text.push('\n');
    }

    /// `x = (x * 3 + value) & 0xffff`.
    fn mix(&mut self, value: Value, source: &str) {
        self.write(&format!(
            "{{ long y = {source}; x = (x * 3 + y) & 0xffff; }}"
        ));
        let builder = &mut self.host.builder;
        let x = builder.use_var(self.x);
        let x = builder.ins().imul_imm_s(x, 3);
        let x = builder.ins().iadd(x, value);
        let x = builder.ins().band_imm_s(x, 0xffff);
        builder.def_var(self.x, x);
    }

    fn statements(&mut self, depth: u32) -> Result<()> {
        (0..self.random.u32(2..5)).try_for_each(|_| match depth > 0 && self.random.bool() {
            true => self.compound(depth - 1),
            false => self.simple(),
        })
    }

    fn within(&mut self, region: Region, depth: u32) -> Result<()> {
        self.regions.push(region);
        self.statements(depth)?;
        self.regions.pop();
        Ok(())
    }

    fn simple(&mut self) -> Result<()> {
        let (library, id) = (self.host.library, self.random.i64(1..100));
        let n = self.host.word(id);
        let result = match self.random.u32(..9) {
            0 | 1 => self.host.call(library.risk, n)?.unwrap(),
            2 => {
                let risk = self.host.own_risk();
                self.host.cxx().invoke(risk, &[n])?[0]
            }
            3 => {
                let risk = self.host.own_risk();
                let risk = self.host.builder.ins().func_addr(types::I64, risk);
                let signature = self.host.builder.import_signature(unary());
                self.host.cxx().invoke_indirect(signature, risk, &[n])?[0]
            }
            4 if !self.earlier.is_empty() => {
                let index = self.random.usize(..self.earlier.len().min(3));
                let callee = self.host.refer(self.earlier[index]);
                let result = self.host.cxx().invoke(callee, &[n])?[0];
                self.mix(result, &format!("f{index}({id})"));
                return Ok(());
            }
            5 => return self.lowered(id, n),
            _ => return self.departure(id, n),
        };
        self.mix(result, &format!("risk({id})"));
        Ok(())
    }

    /// A closure with a cleanup and a try block of its own.
    fn lowered(&mut self, id: i64, n: Value) -> Result<()> {
        let library = self.host.library;
        let (caught, clause) = match self.random.u32(..3) {
            0 => (Some(TypeId::INT), "int"),
            1 => (Some(library.base_reference), "Base&"),
            _ => (None, "..."),
        };
        let has_object = self.random.bool();
        let object = if has_object {
            format!("Noisy it({id});")
        } else {
            String::new()
        };
        self.write(&format!(
            "{{ {object} try {{ risk({id}); }} catch ({clause}) {{ risk({id}); }} risk({id}); }}"
        ));
        let lowered = self
            .host
            .cxx()
            .lower(&[(TypeId::LONG, n)], |builder, operands| {
                let (n, scope) = ([operands[0].into()], builder.open_scope());
                if has_object {
                    let object = builder.local(library.noisy.ty())?;
                    builder.construct(object, library.new_noisy, &n)?;
                    builder.destroy_later(scope, object, When::Always)?;
                }
                let mut attempt = builder.begin_try(&[caught])?;
                builder.call(library.risk, &n)?;
                builder.begin_handler(&mut attempt)?;
                builder.call(library.risk, &n)?;
                builder.end_try(attempt)?;
                builder.call(library.risk, &n)?;
                builder.close_scope(scope).map(|()| builder.void())
            });
        lowered.map(drop)
    }

    /// `if (coin())`, and then a way out.
    fn departure(&mut self, id: i64, n: Value) -> Result<()> {
        let library = self.host.library;
        let coin = self.host.cxx().call(library.coin, &[])?.unwrap();
        let [yes, no] = [(); 2].map(|()| self.host.builder.create_block());
        self.host.builder.ins().brif(coin, yes, &[], no, &[]);
        self.enter(yes);
        match (self.random.u32(..6), self.loops.last().copied()) {
            (0 | 1, _) if self.handlers > 0 => {
                self.write("if (coin()) throw;");
                self.host.cxx().rethrow()?;
            }
            (..=2, Some((after, outside))) => {
                self.write("if (coin()) break;");
                self.leave_from(outside)?;
                self.host.builder.ins().jump(after, &[]);
            }
            (..=3, _) => {
                self.write("if (coin()) return x;");
                let x = self.host.builder.use_var(self.x);
                self.leave_from(0)?;
                self.host.builder.ins().return_(&[x]);
            }
            (4, _) => {
                self.write(&format!("if (coin()) throw Failure({id});"));
                self.host.cxx().throw_new(library.new_failure, &[n])?;
            }
            _ => {
                self.write(&format!("if (coin()) throw {id};"));
                let n = self.host.builder.ins().ireduce(types::I32, n);
                self.host.cxx().throw(TypeId::INT, n)?;
            }
        }
        self.enter(no);
        Ok(())
    }

    fn leave_from(&mut self, outside: usize) -> Result<()> {
        let outermost = self.regions.get(outside).copied();
        outermost.map_or(Ok(()), |region| self.host.cxx().leave(region))
    }

    fn enter(&mut self, block: Block) {
        self.host.builder.seal_block(block);
        self.host.builder.switch_to_block(block);
    }

    fn compound(&mut self, depth: u32) -> Result<()> {
        let (library, id, x) = (self.host.library, self.random.i64(1..100), self.x);
        let note_and_change = move |cxx: &mut Cursor| {
            let before = cxx.builder().use_var(x);
            let after = cxx.builder().ins().iadd_imm_s(before, id);
            cxx.builder().def_var(x, after);
            cxx.call(library.note, &[before]).map(drop)
        };
        let mut closing = "}".to_owned();
        let region = match self.random.u32(..7) {
            0 => {
                self.write(&format!("{{ Noisy it({id});"));
                let slot = StackSlotData::new(StackSlotKind::ExplicitSlot, 8, 3);
                let slot = self.host.builder.create_sized_stack_slot(slot);
                let object = self.host.builder.ins().stack_addr(types::I64, slot, 0);
                let n = self.host.word(id);
                self.host.cxx().construct(object, library.new_noisy, &[n])?;
                self.host.cxx().destroy_later(object, library.noisy.ty())?
            }
            1 => {
                self.write(&format!("{{ Deferred it{{[&] {{ note(x); x += {id}; }}}};"));
                self.host.cxx().defer(note_and_change)?
            }
            2 => {
                self.write("try {");
                closing = format!("}} catch (...) {{ note(x); x += {id}; throw; }}");
                let cleanup = self.host.cxx().begin_cleanup()?;
                note_and_change(&mut self.host.cxx())?;
                self.host.cxx().end_cleanup(cleanup)?
            }
            3 => return self.repetition(depth),
            _ => return self.attempt(depth),
        };
        self.within(region, depth)?;
        self.write(&closing);
        self.host.cxx().end(region)
    }

    fn repetition(&mut self, depth: u32) -> Result<()> {
        self.write("for (int i = 0; i < 2; ++i) {");
        let [body, after] = [(); 2].map(|()| self.host.builder.create_block());
        let (left, two) = (self.host.builder.declare_var(types::I64), self.host.word(2));
        self.host.builder.def_var(left, two);
        self.host.builder.ins().jump(body, &[]);
        self.host.builder.switch_to_block(body);
        self.loops.push((after, self.regions.len()));
        self.statements(depth)?;
        self.loops.pop();
        let builder = &mut self.host.builder;
        let count = builder.use_var(left);
        let count = builder.ins().iadd_imm_s(count, -1);
        builder.def_var(left, count);
        builder.ins().brif(count, body, &[], after, &[]);
        builder.seal_block(body);
        self.enter(after);
        self.write("}");
        Ok(())
    }

    fn attempt(&mut self, depth: u32) -> Result<()> {
        let library = self.host.library;
        let mut clauses = vec![
            (Some(TypeId::INT), "int e"),
            (Some(library.base_reference), "Base& e"),
            (Some(library.base_pointer), "Base* e"),
        ];
        self.random.shuffle(&mut clauses);
        clauses.truncate(self.random.usize(..4));
        if clauses.is_empty() || self.random.u32(..4) == 0 {
            clauses.push((None, "..."));
        }
        self.write("try {");
        let handlers: Vec<Option<TypeId>> = clauses.iter().map(|clause| clause.0).collect();
        let mut attempt = self.host.cxx().begin_try(&handlers)?;
        self.within(attempt.region(), depth)?;
        for (ty, clause) in clauses {
            self.write(&format!("}} catch ({clause}) {{"));
            if let Some(e) = self.host.cxx().begin_handler(&mut attempt)? {
                let ins = self.host.builder.ins();
                let (value, source) = match ty {
                    Some(TypeId::INT) => (ins.sextend(types::I64, e), "e"),
                    _ => {
                        let code = ins.load(types::I64, MemFlagsData::new(), e, 0);
                        (
                            code,
                            if ty == Some(library.base_pointer) {
                                "e->code"
                            } else {
                                "e.code"
                            },
                        )
                    }
                };
                self.mix(value, source);
            }
            self.handlers += 1;
            self.within(attempt.region(), depth.saturating_sub(1))?;
            self.handlers -= 1;
        }
        self.write("}");
        self.host.cxx().end_try(attempt)
    }
}
