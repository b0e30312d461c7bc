//! The functions that `library.cpp` checks, in the order of its enumeration.

use cranelift_codegen::ir::{AbiParam, InstBuilder, Value, types};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_module::{FuncId, Module};
use cxxlift_embed::model::{Result, TypeId};
use cxxlift_embed::{Callee, Cursor, Embedder};

use crate::library::Library;

/// A function of three words that is being built.
pub struct Host<'a> {
    pub embedder: &'a mut Embedder,
    pub module: &'a mut dyn Module,
    pub builder: FunctionBuilder<'a>,
    pub words: [Value; 3],
}

impl<'a> Host<'a> {
    pub fn cxx(&mut self) -> Cursor<'_, 'a> {
        self.embedder.at(self.module, &mut self.builder)
    }

    pub fn narrow(&mut self, index: usize, ty: types::Type) -> Value {
        self.builder.ins().ireduce(ty, self.words[index])
    }
}

pub fn define(
    embedder: &mut Embedder,
    module: &mut dyn Module,
    body: impl FnOnce(&mut Host) -> Result<Option<Value>>,
) -> FuncId {
    let (mut context, mut scratch) = (module.make_context(), FunctionBuilderContext::new());
    context.func.signature.params = vec![AbiParam::new(types::I64); 3];
    context.func.signature.returns = vec![AbiParam::new(types::I64)];
    let target = module.target_config();
    let mut builder = FunctionBuilder::new(&mut context.func, &mut scratch);
    let entry = builder.create_block();
    let words = [(); 3].map(|()| builder.append_block_param(entry, types::I64));
    builder.switch_to_block(entry);
    builder.seal_block(entry);
    // The host's own variables must survive the blocks that an operation adds.
    let zero = builder.declare_var(types::I64);
    let value = builder.ins().iconst(types::I64, 0);
    builder.def_var(zero, value);

    let mut host = Host {
        embedder,
        module,
        builder,
        words,
    };
    let result = body(&mut host).unwrap();
    let mut builder = host.builder;
    let zero = builder.use_var(zero);
    let result = result.unwrap_or(zero);
    let result = match builder.func.dfg.value_type(result) {
        types::I32 => builder.ins().sextend(types::I64, result),
        types::F64 => builder.ins().fcvt_to_sint(types::I64, result),
        _ => builder.ins().iadd(result, zero),
    };
    builder.ins().return_(&[result]);
    builder.finalize(target);
    let id = (module.declare_anonymous_function(&context.func.signature)).unwrap();
    module.define_function(id, &mut context).unwrap();
    id
}

type Body = fn(&mut Host, &Library, [Value; 3]) -> Result<Option<Value>>;

const BODIES: &[Body] = &[
    |host, library, [object, ..]| {
        let n = host.narrow(1, types::I32);
        host.cxx()
            .call(Callee::Virtual(library.value), &[object, n])
    },
    |host, library, [method, object, _]| {
        let n = host.narrow(2, types::I32);
        (host.cxx()).call(Callee::Member(library.method, method), &[object, n])
    },
    |host, library, [function, ..]| {
        let n = host.narrow(1, types::I32);
        host.cxx()
            .call(Callee::Pointer(library.unary, function), &[n])
    },
    |host, library, [storage, ..]| {
        let n = host.narrow(1, types::I32);
        (host.cxx().construct(storage, library.constructor, &[n])).map(|()| None)
    },
    |host, it, [leaf, ..]| host.cxx().to_base(leaf, it.leaf, &[it.root]).map(Some),
    |host, it, [side, ..]| host.cxx().to_derived(side, it.leaf, &[it.side]).map(Some),
    |host, it, [root, ..]| {
        host.cxx()
            .dynamic_cast(root, it.root, it.side.ty())
            .map(Some)
    },
    |host, it, [root, ..]| {
        host.cxx()
            .dynamic_cast(root, it.root, TypeId::VOID)
            .map(Some)
    },
    |host, library, _| {
        let pointer = host.embedder.model_mut().pointer(library.leaf.ty())?;
        host.cxx().type_info(pointer).map(Some)
    },
    |host, it, [root, ..]| host.cxx().dynamic_type_info(root, it.root).map(Some),
    |host, it, [to, pair, _]| (host.cxx().call_into(to, it.swap_pair, &[pair])).map(|()| None),
    |host, library, [to, large, _]| {
        let last = host.narrow(2, types::I8);
        (host.cxx().call_into(to, library.reverse, &[large, last])).map(|()| None)
    },
    |host, library, [word, aligned, _]| {
        let short = host.builder.ins().iconst(types::I16, 0xfffe);
        let wide = host.builder.ins().iconcat(aligned, word);
        let arguments = [&[word; 6][..], &[short, aligned, wide]].concat();
        host.cxx().call(library.crowded, &arguments)
    },
    |host, it, [to, whole, _]| (host.cxx().call_into(to, it.halve, &[whole])).map(|()| None),
    |host, library, [word, ..]| {
        let mut arguments = vec![host.builder.ins().iconst(types::I32, 10)];
        arguments.extend([host.builder.ins().fcvt_from_sint(types::F64, word); 10]);
        host.cxx().call(library.sum, &arguments)
    },
    |host, library, [leaf, ..]| {
        let pointer = host.embedder.model_mut().pointer(library.leaf.ty())?;
        host.cxx().lower(&[(pointer, leaf)], |builder, operands| {
            let leaf = builder.deref(operands[0])?;
            let root = builder.to_base(leaf, &[library.root])?;
            builder.load_field(root, library.root.field(0))
        })
    },
    |host, library, _| {
        let n = host.narrow(0, types::I32);
        host.cxx().call(library.thrower, &[n])
    },
];

pub fn define_all(
    embedder: &mut Embedder,
    library: &Library,
    module: &mut dyn Module,
) -> Vec<FuncId> {
    let one = |body: &Body| define(embedder, module, |host| body(host, library, host.words));
    BODIES.iter().map(one).collect()
}
