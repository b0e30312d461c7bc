// Instantiates, while an entry of the header cache is made, the templates that system headers use.
//
// Clang would instantiate them at the end of each file. Doing it once is most of what a hit saves
// beyond parsing. What the user's headers use waits for the end of the file as usual, because the
// file often declares more that bears on it. So does whatever would give an object a definition,
// such as a static member with an initialiser, whose turn depends on the rest of the file.
//
// An instantiation cannot be undone, so an attempt that performs an unfit one is thrown away. It goes on
// all the same, to find the other requests that lead there, and the next attempt avoids those. If that
// meets one more, a third stops just short of it.
#pragma once

#include "assumptions.h"

#include "clang/Sema/Sema.h"

namespace cxxlift {

// What the attempts at an entry have learnt, by position among Sema's pending instantiations.
struct InstantiationPlan {
  llvm::DenseSet<size_t> avoided;
  size_t limit = SIZE_MAX;
  unsigned failures = 0;
};

class EarlyInstantiation {
  InstantiationPlan &plan;
  // For each of Sema's pending instantiations, whether a system header asked for it.
  std::vector<bool> is_from_system;
  bool is_running = false;
  // The instantiations that are known to lead to a definition, and whether the current request does.
  llvm::SetVector<clang::Decl *> leads;
  bool has_lead = false;

  // Sema sets this mark whenever it meets a name, also of what it has instantiated already.
  static bool take_reference(clang::Decl *decl) {
    bool is_referenced = decl->isReferenced();
    for (clang::Decl *declaration : decl->redecls())
      declaration->setReferenced(false);
    return is_referenced;
  }

  void follow_leads(clang::Sema &sema, const Unit &unit, clang::Decl &decl) {
    if (llvm::count_if(leads, take_reference) == 0 && !has_required_definition(unit, decl))
      return;
    has_lead = true;
    leads.insert(&decl);
    for (const clang::Sema::CodeSynthesisContext &outer : sema.CodeSynthesisContexts)
      if (llvm::isa_and_present<clang::FunctionDecl, clang::VarDecl>(outer.Entity))
        leads.insert(outer.Entity);
    llvm::for_each(leads, take_reference);
  }

public:
  explicit EarlyInstantiation(InstantiationPlan &plan) : plan(plan) {}

  // Hears of each declaration that Sema hands over.
  void handed(clang::Sema &sema, const Unit &unit, clang::Decl &decl) {
    if (is_running)
      follow_leads(sema, unit, decl);
    else if (!sema.inTemplateInstantiation() && !is_instantiation(decl))
      is_from_system.resize(sema.PendingInstantiations.size(), is_in_system_header(decl));
  }

  // Fails, with a better plan, if the attempt must be thrown away. `unit` is being filled by Sema.
  bool run(clang::Sema &sema, const Unit &unit, Notes &notes, llvm::function_ref<bool()> is_sound) {
    is_running = true;
    auto pending = std::exchange(sema.PendingInstantiations, {});
    decltype(pending) postponed;
    is_from_system.resize(std::min(plan.limit, is_from_system.size()));
    is_from_system.resize(pending.size());
    // An instantiation takes over any waiting variable that it uses, if it finds it here.
    auto &waiting = sema.SavedPendingInstantiations;
    auto is_variable = [](auto &request) { return llvm::isa<clang::VarDecl>(request.first); };
    auto is_undefined = [](auto &request) { return !is_defined(pattern_of(*request.first)); };
    llvm::copy_if(pending, std::back_inserter(waiting.emplace_back()), is_variable);

    // A system header draws some warnings only if the user asked for the instantiation, and the rest
    // of the file may be the first to ask for any of these.
    auto in_users_code = sema.SourceMgr.getLocForStartOfFile(sema.SourceMgr.getMainFileID());

    bool is_spoiled = false;
    for (auto [position, request] : llvm::enumerate(pending)) {
      if (!is_from_system[position] || plan.avoided.contains(position) || is_variable(request) ||
          is_undefined(request)) {
        postponed.push_back(request);
        continue;
      }
      size_t old_declarations = unit.declarations.size(), old_vtables = unit.vtables.size();
      auto undefined_variables = llvm::count_if(waiting.back(), is_undefined);
      sema.PendingInstantiations = {{request.first, in_users_code}};
      sema.PerformPendingInstantiations();
      bool is_fit = is_sound() && !std::exchange(has_lead, false) &&
                    unit.vtables.size() == old_vtables &&
                    llvm::count_if(waiting.back(), is_undefined) == undefined_variables;
      for (const clang::Decl *decl : llvm::drop_begin(unit.declarations, old_declarations)) {
        is_fit = is_fit && !has_required_definition(unit, *decl);
        notes.add(Note::EarlyLeaves, *decl);
        if (instantiation_kind(*decl) == clang::TSK_ImplicitInstantiation)
          notes.add(Note::ImplicitEarlyLeaves, *decl);
      }
      if (is_fit)
        continue;
      is_spoiled = true;
      if (!is_sound() || plan.failures > 0) {
        plan.limit = position;
        break;
      }
      plan.avoided.insert(position);
    }
    waiting.pop_back();
    sema.PendingInstantiations = std::move(postponed);
    plan.failures += is_spoiled;
    return !is_spoiled;
  }

  // Sema would read the postponed instantiations at the end of the file, too late for one that is
  // performed before then to take a variable over.
  static void resume(clang::Sema &sema, clang::ASTReader &reader) {
    llvm::SmallVector<clang::Sema::PendingImplicitInstantiation> postponed;
    reader.ReadPendingInstantiations(postponed);
    for (auto &request : postponed) {
      if (auto *function = llvm::dyn_cast<clang::FunctionDecl>(request.first))
        function->setInstantiationIsPending(true);
      sema.PendingInstantiations.push_back(request);
    }
  }

  // Whether the rest of the file, with an explicit instantiation or an `extern template`, has had its
  // own say about when one of these is instantiated.
  static bool is_overruled(const Unit &unit, const Notes &notes) {
    auto is_explicit = [](auto *decl) {
      return instantiation_kind(*decl) != clang::TSK_ImplicitInstantiation;
    };
    return llvm::any_of(notes.declarations(Note::ImplicitEarlyLeaves, Notes::Which::AlreadyRead),
                        is_explicit) ||
           llvm::any_of(notes.declarations(Note::EarlyLeaves, Notes::Which::AlreadyRead),
                        [&](auto *decl) { return has_required_definition(unit, *decl); });
  }
};

// Sema forgets the global scope at the end of the file, but needs it to declare a builtin.
inline void reopen_global_scope(clang::Sema &sema) { sema.TUScope = sema.getCurScope(); }

} // namespace cxxlift
