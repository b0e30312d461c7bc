// Keeps a file from depending on the parts of the library that it has not included.
//
// Lookups do not find those, but Sema has other ways to them: from a declaration to its definition,
// from a template to its specialisations, and through what the library has instantiated.
#pragma once

#include "left_out.h"
#include "library.h"
#include "patterns.h"

namespace cxxlift {

// An alias may name any definition by its symbol, and the library lists only those that are
// required.
inline bool names_its_target(const clang::Decl &decl) {
  return decl.hasDefiningAttr() && !decl.hasAttr<clang::WeakRefAttr>();
}

class Availability {
  const Library &library;
  const clang::SourceManager &sources;
  // The functions, variables and classes that have been used, as canonical declarations. They are
  // judged at the end of the file, when templates are instantiated.
  llvm::SetVector<const clang::Decl *> used;

  bool leaves_out(clang::SourceLocation at) const { return library.leaves_out(sources, at); }

  bool is_undeclared(const clang::Decl &decl) const {
    return llvm::all_of(decl.redecls(),
                        [&](auto *each) { return leaves_out(each->getLocation()); });
  }

  bool names_undefined_class(const clang::TemplateArgument &argument) const {
    if (argument.getKind() == clang::TemplateArgument::Pack)
      return names_undefined_class(argument.pack_elements());
    if (argument.getKind() != clang::TemplateArgument::Type)
      return false;
    const clang::Type *type = argument.getAsType().getNonReferenceType().getTypePtr();
    const clang::CXXRecordDecl *record = type->getPointeeOrArrayElementType()->getAsCXXRecordDecl();
    return record && record->hasDefinition() && leaves_out(*record->getDefinition());
  }

  bool names_undefined_class(llvm::ArrayRef<clang::TemplateArgument> arguments) const {
    return llvm::any_of(arguments, [&](auto &it) { return names_undefined_class(it); });
  }

  bool is_available(const clang::CXXRecordDecl &record) const {
    const clang::CXXRecordDecl *definition = record.getDefinition();
    if (!definition)
      return true;
    auto *instance = llvm::dyn_cast<clang::ClassTemplateSpecializationDecl>(definition);
    if (instance && instance->getSpecializationKind() != clang::TSK_ExplicitSpecialization) {
      auto *latest =
          llvm::cast<clang::ClassTemplateSpecializationDecl>(definition->getMostRecentDecl());
      if (leaves_out(latest->getExternKeywordLoc()) ||
          (has_been_made(*instance) &&
           names_undefined_class(instance->getTemplateArgs().asArray())))
        return false;
    }
    return !leaves_out(*definition);
  }

  // Whether the library itself instantiated a class, which it may have merely named.
  bool has_been_made(const clang::CXXRecordDecl &definition) const {
    return library.owns(definition.DefinitionData);
  }

  bool is_available(const clang::ValueDecl &decl) const {
    auto *function = llvm::dyn_cast<clang::FunctionDecl>(&decl);
    // Sema declares a builtin wherever it is first used.
    if (function && function->isImplicit() && function->getBuiltinID() != 0)
      return true;
    const clang::Decl *declared = &decl;
    if (function && function->getPrimaryTemplate() && is_instantiation(decl)) {
      declared = function->getPrimaryTemplate();
      if (library.owns(function) && function->hasBody() &&
          names_undefined_class(function->getTemplateSpecializationArgs()->asArray()))
        return false;
    }
    if (is_undeclared(*declared) || leaves_out(library.made_extern.lookup(&decl)))
      return false;
    // Translation does without the inline copy of a function that the C library defines.
    const clang::Decl &pattern = pattern_of(decl);
    const clang::Decl *definition =
        function ? static_cast<const clang::Decl *>(
                       llvm::cast<clang::FunctionDecl>(pattern).getDefinition())
                 : llvm::cast<clang::VarDecl>(pattern).getDefinition();
    return !definition || !leaves_out(definition->getLocation()) ||
           definition->hasAttr<clang::GNUInlineAttr>();
  }

  // Whether the file can have no definition of a class, not even another than the library's.
  bool has_only_declarations(const clang::CXXRecordDecl &record) const {
    auto *instance = llvm::dyn_cast<clang::ClassTemplateSpecializationDecl>(&record);
    const clang::CXXRecordDecl *own = record.getDefinition();
    if (!instance)
      return own && leaves_out(*own);
    if (own && !leaves_out(*own))
      return false;
    clang::ClassTemplateDecl &primary = *instance->getSpecializedTemplate();
    const clang::CXXRecordDecl *general = primary.getTemplatedDecl()->getDefinition();
    return (own || general) && (!general || leaves_out(*general)) &&
           primary.getPartialSpecializations().empty();
  }

public:
  Availability(const Library &library, const clang::SourceManager &sources)
      : library(library), sources(sources) {}

  bool leaves_out(const clang::Decl &decl) const {
    if (!library.covers(decl.getLocation()))
      return false;
    auto *record = llvm::dyn_cast<clang::CXXRecordDecl>(&decl);
    const clang::CXXRecordDecl *pattern = record && record->isThisDeclarationADefinition()
                                              ? record->getTemplateInstantiationPattern()
                                              : nullptr;
    return leaves_out((pattern ? *pattern : decl).getLocation());
  }

  // Whether a use of a declaration can lead anywhere that a lookup could not.
  static bool can_lead_on(const clang::Decl &decl) {
    auto *variable = llvm::dyn_cast<clang::VarDecl>(&decl);
    return variable ? !variable->isLocalVarDeclOrParm() : llvm::isa<clang::FunctionDecl>(decl);
  }

  void use(const clang::Decl &decl) {
    if (library.covers(decl.getLocation()))
      used.insert(decl.getCanonicalDecl());
  }

  bool may_complete(const clang::CXXRecordDecl &record, bool is_required) const {
    if (!library.covers(record.getLocation()) || used.contains(record.getCanonicalDecl()) ||
        !has_only_declarations(record))
      return true;
    demand(!is_required, Obstacle::NotIncluded);
    return false;
  }

  void completed(const clang::CXXRecordDecl &record) {
    if (library.covers(record.getLocation()) && record.hasDefinition() &&
        used.insert(record.getCanonicalDecl()))
      demand(is_available(record), Obstacle::NotIncluded);
  }

  void judge() {
    for (size_t next = 0; next < used.size(); ++next) {
      const clang::Decl &decl = *used[next];
      auto *record = llvm::dyn_cast<clang::CXXRecordDecl>(&decl);
      demand(record ? is_available(*record) : is_available(llvm::cast<clang::ValueDecl>(decl)),
             Obstacle::NotIncluded);
      if (!library.owns(&decl))
        continue;
      demand(!library.unfit.contains(&decl), Obstacle::Instantiation);
      if (auto more = library.uses.find(&decl); more != library.uses.end())
        used.insert(more->second.begin(), more->second.end());
    }
  }
};

// That of the file which this thread is compiling, if it has a library.
inline thread_local const Availability *availability;

bool is_left_out(const clang::Decl &decl) { return availability && availability->leaves_out(decl); }

} // namespace cxxlift
