//! What runs without being called: the initialisers of globals and of `thread_local`s, and
//! functions with the `constructor` and `destructor` attributes (Itanium ABI 3.3.5, 3.3.7).
//!
//! A `thread_local` with vague linkage has an initialiser of its own. The others are initialised
//! together, on a thread's first use of any of them.

use cxxlift_abi::{Error, FunctionId, Linkage, Result, Storage, TypeId, VariableId, Variant};
use cxxlift_ir::{Definition, Hook, SymbolKind, SymbolName};
use cxxlift_itanium::Entity;

use super::{Builder, Purpose};
use crate::{Module, Moment};

impl Module {
    /// Has a function called at start or at exit. Lower priorities start earlier and exit later,
    /// and no priority counts as the highest.
    pub fn run_at(
        &mut self,
        function: FunctionId,
        moment: Moment,
        priority: Option<u16>,
    ) -> Result<()> {
        self.check_hook(function)?;
        let function = self.symbol(Entity::Function(function, Variant::Complete))?;
        self.program.hooks.push(Hook {
            function,
            moment,
            priority,
        });
        Ok(())
    }

    /// Starts the code that initialises a variable outside any function, and registers its
    /// destructor with [`Builder::destroy_at_exit`].
    ///
    /// Initialisers of equal priority run in the order in which they are started. One whose
    /// variable several objects may define runs only once.
    pub fn define_initialiser(
        &mut self,
        variable: VariableId,
        priority: Option<u16>,
    ) -> Result<Builder<'_>> {
        self.admit_initialiser(variable)?;
        let declaration = &self.model[variable];
        let is_shared = !matches!(declaration.linkage(), Linkage::External | Linkage::Internal);
        let function = match declaration.storage() {
            Storage::Static => {
                let (function, moment) = (
                    self.internal_function("__cxx_global_var_init"),
                    Moment::Start,
                );
                let own = self.symbol(Entity::Variable(variable))?;
                self.program.symbols[own].traits.is_initialised_by_code = priority.is_none();
                self.program.symbols[function].traits.is_initialiser = true;
                self.startup.initialisers.push(Hook {
                    function,
                    moment,
                    priority,
                });
                function
            }
            Storage::DynamicThread if is_shared => {
                let function = self.symbol(Entity::ThreadInitialiser(variable))?;
                self.startup.thread_initialisers.insert(variable, function);
                function
            }
            Storage::DynamicThread => {
                let function = self.internal_function("__cxx_thread_var_init");
                self.startup.ordered.push((variable, function));
                function
            }
            _ => {
                let name = self.model.describe_name(declaration.name());
                let error = Error::new(format!(
                    "'{name}' is a thread_local with an initialiser, so it needs `Storage::DynamicThread`"
                ));
                return Err(error.at(self.model.position(declaration.location())));
            }
        };
        self.program.symbols[function].location = self.model[variable].location();
        let guard = is_shared
            .then(|| self.symbol(Entity::Guard(variable)))
            .transpose()?;
        let mut builder = Builder::for_helper(
            self,
            Purpose::Initialiser(function, variable),
            TypeId::VOID,
            0,
        )?;
        if let Some(guard) = guard {
            builder.run_once(guard)?;
        }
        Ok(builder)
    }

    /// Adds what can be made only when every definition is known.
    pub(crate) fn finish_startup(&mut self) -> Result<()> {
        self.program.hooks.append(&mut self.startup.initialisers);
        self.initialise_ordered_thread_locals()?;
        for variable in std::mem::take(&mut self.startup.wrapped) {
            let symbol = self.symbol(Entity::Variable(variable))?;
            let is_ours = self.is_defined(symbol)
                && self.model[variable].linkage() != Linkage::AvailableExternally;
            let mut initialiser = self.startup.thread_initialisers.get(&variable).copied();
            if !is_ours && initialiser.is_none() {
                let imported = self.symbol(Entity::ThreadInitialiser(variable))?;
                self.program.symbols[imported].linkage = Linkage::Weak;
                initialiser = Some(imported);
            }
            self.define_thread_wrapper(variable, initialiser)?;
        }
        Ok(())
    }

    fn initialise_ordered_thread_locals(&mut self) -> Result<()> {
        let ordered = std::mem::take(&mut self.startup.ordered);
        if ordered.is_empty() {
            return Ok(());
        }
        let all = self.internal_function("__tls_init");
        let guard = self.internal_symbol(SymbolName::Label("__tls_guard"), SymbolKind::ThreadLocal);
        self.define_guard(guard)?;
        let mut builder = Builder::for_helper(self, Purpose::Helper(all), TypeId::VOID, 0)?;
        builder.run_once(guard)?;
        for &(_, initialiser) in &ordered {
            builder.call_symbol(initialiser, TypeId::VOID)?;
        }
        builder.finish()?;
        for (variable, _) in ordered {
            let name = self.symbol(Entity::ThreadInitialiser(variable))?;
            self.define(name, Definition::Alias(all))?;
            self.startup.thread_initialisers.insert(variable, all);
        }
        Ok(())
    }
}
