// Instantiates, while an entry of the header cache is made, the templates that system headers use.
//
// Clang would instantiate them at the end of each file. Doing it once is most of what a hit saves
// beyond parsing. What the user's headers use waits for the end of the file as usual, because the
// file often declares more that bears on it. So does whatever would give an object a definition,
// such as a static member with an initialiser, whose turn depends on the rest of the file.
#pragma once

#include "assumptions.h"

namespace cxxlift {

class EarlyInstantiation {
  // For each of Sema's pending instantiations, whether a system header asked for it.
  std::vector<bool> is_from_system;

public:
  static constexpr size_t unlimited = SIZE_MAX;

  // Only the pending instantiations before this position are performed.
  size_t limit = unlimited;

  void parsed(clang::Sema &sema, const clang::Decl &decl) {
    if (!sema.inTemplateInstantiation() && !is_instantiation(decl))
      is_from_system.resize(sema.PendingInstantiations.size(), is_in_system_header(decl));
  }

  // An instantiation cannot be undone. So if one turns out to be unfit, this fails, and lowers the
  // limit for another attempt. `unit` is what the consumer is filling.
  bool run(clang::Sema &sema, const Unit &unit, Notes &notes, llvm::function_ref<bool()> is_sound) {
    auto pending = std::exchange(sema.PendingInstantiations, {});
    decltype(pending) postponed;
    is_from_system.resize(std::min(limit, is_from_system.size()));
    is_from_system.resize(pending.size());
    // An instantiation takes over any waiting variable that it uses, if it finds it here.
    auto &waiting = sema.SavedPendingInstantiations;
    auto is_variable = [](auto &request) { return llvm::isa<clang::VarDecl>(request.first); };
    auto is_undefined = [](auto &request) { return !is_defined(pattern_of(*request.first)); };
    llvm::copy_if(pending, std::back_inserter(waiting.emplace_back()), is_variable);
    auto undefined_variables = llvm::count_if(waiting.back(), is_undefined);
    for (auto [position, request] : llvm::enumerate(pending)) {
      if (!is_from_system[position] || is_variable(request) || is_undefined(request)) {
        postponed.push_back(request);
        continue;
      }
      size_t old_declarations = unit.declarations.size(), old_vtables = unit.vtables.size();
      sema.PendingInstantiations = {request};
      sema.PerformPendingInstantiations();
      bool is_fit = is_sound() && unit.vtables.size() == old_vtables &&
                    llvm::count_if(waiting.back(), is_undefined) == undefined_variables;
      for (const clang::Decl *decl : llvm::drop_begin(unit.declarations, old_declarations)) {
        is_fit = is_fit && !has_required_definition(unit, *decl);
        notes.add(Note::EarlyLeaves, *decl);
        if (instantiation_kind(*decl) == clang::TSK_ImplicitInstantiation)
          notes.add(Note::ImplicitEarlyLeaves, *decl);
      }
      if (!is_fit) {
        limit = position;
        return false;
      }
    }
    waiting.pop_back();
    sema.PendingInstantiations = std::move(postponed);
    return true;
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
