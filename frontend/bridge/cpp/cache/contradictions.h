// Keeps conclusions that the library reached by itself from outliving a declaration that it never
// saw.
//
// Its templates were instantiated, and its constraints checked, as soon as their headers had been
// read. That gives the usual result unless something else declares what the work would have found:
//
//     an overload            of a name that it looked up in that namespace
//     a definition           of a class, a template or a constant that it found undefined
//     a specialisation       that it would have chosen
//
// Such a newcomer may be in the file that is being compiled, or in a header that joins the library.
#pragma once

#include "hindsight.h"
#include "library.h"

namespace cxxlift {

// Hears of the newcomers, and judges them when they are complete.
class Contradictions {
  const Library &library;
  std::vector<const clang::NamedDecl *> overloads;
  std::vector<const clang::ClassTemplatePartialSpecializationDecl *> partial_classes;
  std::vector<const clang::VarTemplatePartialSpecializationDecl *> partial_variables;
  bool has_silent_specialisation = false;

  // Sema itself rejects any other explicit specialisation of something that has been instantiated.
  bool specialises_silently(const clang::Decl &decl) const {
    if (llvm::isa<clang::NamespaceDecl, clang::LinkageSpecDecl>(decl))
      return llvm::any_of(llvm::cast<clang::DeclContext>(&decl)->decls(),
                          [&](auto *member) { return specialises_silently(*member); });
    auto *member = llvm::dyn_cast<clang::RedeclarableTemplateDecl>(&decl);
    auto *function = llvm::dyn_cast<clang::FunctionDecl>(&decl);
    return ((member && member->isMemberSpecialization()) ||
            (function && function->isDeleted() && !is_instantiation(decl))) &&
           library.owns(decl.getCanonicalDecl()) && !is_standard(decl);
  }

public:
  // The classes that would change the verdict if they were defined.
  mutable std::vector<const clang::Decl *> undefined;

  explicit Contradictions(const Library &library) : library(library) {}

  void parsed(const clang::Decl &decl) { has_silent_specialisation |= specialises_silently(decl); }

  void declared(Slot slot, const clang::NamedDecl &decl) {
    if (auto found = library.assumed_lookups.find(slot);
        found != library.assumed_lookups.end() && found->second < library.end_of_locations)
      overloads.push_back(&decl);
  }

  void specialised(const clang::Decl &added) {
    if (auto *record = llvm::dyn_cast<clang::ClassTemplatePartialSpecializationDecl>(&added))
      partial_classes.push_back(record);
    if (auto *variable = llvm::dyn_cast<clang::VarTemplatePartialSpecializationDecl>(&added))
      partial_variables.push_back(variable);
  }

  bool matters(const clang::NamedDecl &decl) const {
    auto is_earlier = [&](const clang::Decl &other) { return library.owns(&other); };
    auto sought = library.sought_for_anything.find(decl.getDeclName());
    bool has_universal_conversion =
        sought != library.sought_for_anything.end() && sought->second < library.end_of_locations;
    return Hindsight{is_earlier, has_universal_conversion, undefined}.matters(decl);
  }

  bool exist(clang::Sema &sema) {
    auto is_chosen = [&](auto *partial) {
      // Those of a class template's member are made anew for each instance of the class.
      return !partial->getInstantiatedFromMember() && !is_standard(*partial) &&
             would_be_chosen(sema, *partial, [&](auto &decl) { return library.owns(&decl); });
    };
    return has_silent_specialisation ||
           llvm::any_of(overloads, [&](auto *decl) { return matters(*decl); }) ||
           llvm::any_of(std::exchange(partial_classes, {}), is_chosen) ||
           llvm::any_of(std::exchange(partial_variables, {}), is_chosen);
  }
};

} // namespace cxxlift
