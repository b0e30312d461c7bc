// Tells of things that Sema does and has no listener for.
//
// build.rs has the linker send the calls of these functions of Clang's here. That holds only for
// calls from one of its object files to another, so each is one that Sema reaches in that way.
#pragma once

#include "clang/AST/ASTMutationListener.h"
#include "clang/Lex/PPCallbacks.h"
#include "clang/Sema/Lookup.h"
#include "clang/Sema/Sema.h"
#include "llvm/Support/SaveAndRestore.h"

namespace cxxlift {

class Observer : public clang::ASTMutationListener, public clang::PPCallbacks {
public:
  // Code names a declaration, or calls it in silence.
  virtual void used(const clang::NamedDecl &) {}
  // Sema wants a class to be complete, or would merely like it to. It is refused if this says no.
  virtual bool may_complete(const clang::CXXRecordDecl &, bool is_required) { return true; }
  virtual void tried_to_complete(const clang::CXXRecordDecl &, bool is_required) {}
  virtual void explicitly_instantiated(const clang::ValueDecl &, clang::TemplateSpecializationKind,
                                       clang::SourceLocation) {}
  virtual void looked_up(const clang::DeclContext &, clang::DeclarationName,
                         clang::DeclContextLookupResult) {}
  // An argument has led a lookup to its namespaces.
  virtual void looked_up_for(clang::DeclarationName, const clang::Expr &) {}
  // The parser has come to an `annot_module_include` token.
  virtual void reached() {}
  // Sema has handed a declaration over.
  virtual void handed(const clang::Decl &) {}
  // The preprocessor is at the operand of an outline's mark.
  virtual void met_mark() {}
};

inline thread_local Observer *observer;
// The same, if it wants to hear of lookups, which are many.
inline thread_local Observer *lookup_observer;
// A name is being declared, so the lookup does not need what it finds.
inline thread_local bool is_seeking_redeclaration;

// Gives whether the type is incomplete, as the functions of Sema's do.
template <class Real> bool observe_completion(clang::QualType type, bool is_required, Real real) {
  const clang::CXXRecordDecl *record = observer && !type.isNull() && !type->isDependentType()
                                           ? type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl()
                                           : nullptr;
  if (!record)
    return real();
  if (!observer->may_complete(*record, is_required))
    return true;
  bool is_incomplete = real();
  observer->tried_to_complete(*record, is_required);
  return is_incomplete;
}

inline void observe_kind(const clang::ValueDecl &decl, clang::TemplateSpecializationKind kind,
                         clang::SourceLocation at) {
  if (observer && (kind == clang::TSK_ExplicitInstantiationDeclaration ||
                   kind == clang::TSK_ExplicitInstantiationDefinition))
    observer->explicitly_instantiated(decl, kind, at);
}

// Starts the definition of a function that takes the place of `symbol`, and can call it as `real`.
// build.rs finds the symbols in this file and in default_arguments.h.
#define CXXLIFT_WRAP(symbol, Result, ...)                                                          \
  namespace wrapped_##symbol {                                                                     \
    [[gnu::weak]] Result real(__VA_ARGS__) asm("__real_" #symbol);                                 \
    Result wrapper(__VA_ARGS__) asm("__wrap_" #symbol);                                            \
  }                                                                                                \
  Result wrapped_##symbol::wrapper(__VA_ARGS__)

using clang::QualType;
using clang::Sema;
using clang::SourceLocation;

CXXLIFT_WRAP(
    _ZN5clang4Sema23RequireCompleteTypeImplENS_14SourceLocationENS_8QualTypeENS0_16CompleteTypeKindEPNS0_13TypeDiagnoserE,
    bool, Sema *sema, SourceLocation at, QualType type, int kind, void *diagnoser) {
  return observe_completion(type, diagnoser, [&] { return real(sema, at, type, kind, diagnoser); });
}

CXXLIFT_WRAP(
    _ZN5clang4Sema19RequireCompleteTypeENS_14SourceLocationENS_8QualTypeENS0_16CompleteTypeKindERNS0_13TypeDiagnoserE,
    bool, Sema *sema, SourceLocation at, QualType type, int kind, void *diagnoser) {
  return observe_completion(type, true, [&] { return real(sema, at, type, kind, diagnoser); });
}

CXXLIFT_WRAP(
    _ZN5clang4Sema19RequireCompleteTypeENS_14SourceLocationENS_8QualTypeENS0_16CompleteTypeKindEj,
    bool, Sema *sema, SourceLocation at, QualType type, int kind, unsigned message) {
  return observe_completion(type, true, [&] { return real(sema, at, type, kind, message); });
}

CXXLIFT_WRAP(_ZN5clang4Sema18RequireLiteralTypeENS_14SourceLocationENS_8QualTypeEj, bool,
             Sema *sema, SourceLocation at, QualType type, unsigned message) {
  return observe_completion(type, true, [&] { return real(sema, at, type, message); });
}

CXXLIFT_WRAP(
    _ZN5clang4Sema23RequireCompleteExprTypeEPNS_4ExprENS0_16CompleteTypeKindERNS0_13TypeDiagnoserE,
    bool, Sema *sema, clang::Expr *value, int kind, void *diagnoser) {
  return observe_completion(value->getType(), true,
                            [&] { return real(sema, value, kind, diagnoser); });
}

CXXLIFT_WRAP(_ZN5clang4Sema23RequireCompleteExprTypeEPNS_4ExprEj, bool, Sema *sema,
             clang::Expr *value, unsigned message) {
  return observe_completion(value->getType(), true, [&] { return real(sema, value, message); });
}

CXXLIFT_WRAP(
    _ZN5clang4Sema26DiagnoseAvailabilityOfDeclEPNS_9NamedDeclEN4llvm8ArrayRefINS_14SourceLocationEEEPKNS_17ObjCInterfaceDeclEbbPS7_,
    void, Sema *sema, clang::NamedDecl *decl, llvm::ArrayRef<SourceLocation> at, void *unknown,
    bool is_property, bool avoids_partial, void *receiver) {
  if (observer)
    observer->used(*decl);
  real(sema, decl, at, unknown, is_property, avoids_partial, receiver);
}

CXXLIFT_WRAP(
    _ZN5clang12FunctionDecl29setTemplateSpecializationKindENS_26TemplateSpecializationKindENS_14SourceLocationE,
    void, clang::FunctionDecl *decl, clang::TemplateSpecializationKind kind, SourceLocation at) {
  observe_kind(*decl, kind, at);
  real(decl, kind, at);
}

CXXLIFT_WRAP(
    _ZN5clang7VarDecl29setTemplateSpecializationKindENS_26TemplateSpecializationKindENS_14SourceLocationE,
    void, clang::VarDecl *decl, clang::TemplateSpecializationKind kind, SourceLocation at) {
  observe_kind(*decl, kind, at);
  real(decl, kind, at);
}

CXXLIFT_WRAP(_ZNK5clang11DeclContext6lookupENS_15DeclarationNameE, clang::DeclContextLookupResult,
             const clang::DeclContext *scope, clang::DeclarationName name) {
  clang::DeclContextLookupResult found = real(scope, name);
  if (lookup_observer && scope->getRedeclContext()->isFileContext())
    lookup_observer->looked_up(*scope->getRedeclContext()->getPrimaryContext(), name, found);
  return found;
}

CXXLIFT_WRAP(_ZN5clang4Sema10LookupNameERNS_12LookupResultEPNS_5ScopeEbb, bool, Sema *sema,
             clang::LookupResult &result, clang::Scope *scope, bool makes_builtins, bool is_for_c) {
  llvm::SaveAndRestore seeking(is_seeking_redeclaration, result.isForRedeclaration());
  return real(sema, result, scope, makes_builtins, is_for_c);
}

CXXLIFT_WRAP(
    _ZN5clang4Sema16LookupSingleNameEPNS_5ScopeENS_15DeclarationNameENS_14SourceLocationENS0_14LookupNameKindE17RedeclarationKind,
    clang::NamedDecl *, Sema *sema, clang::Scope *scope, clang::DeclarationName name,
    SourceLocation at, int kind, RedeclarationKind purpose) {
  llvm::SaveAndRestore seeking(is_seeking_redeclaration,
                               purpose != RedeclarationKind::NotForRedeclaration);
  return real(sema, scope, name, at, kind, purpose);
}

CXXLIFT_WRAP(
    _ZN5clang4Sema23ArgumentDependentLookupENS_15DeclarationNameENS_14SourceLocationEN4llvm8ArrayRefIPNS_4ExprEEERNS_9ADLResultE,
    void, Sema *sema, clang::DeclarationName name, SourceLocation at,
    llvm::ArrayRef<clang::Expr *> arguments, clang::ADLResult &result) {
  real(sema, name, at, arguments, result);
  if (lookup_observer)
    for (const clang::Expr *argument : arguments)
      lookup_observer->looked_up_for(name, *argument);
}

CXXLIFT_WRAP(_ZN5clang4Sema23ActOnAnnotModuleIncludeENS_14SourceLocationEPNS_6ModuleE, void,
             Sema *sema, SourceLocation at, clang::Module *value) {
  observer ? observer->reached() : real(sema, at, value);
}

} // namespace cxxlift
