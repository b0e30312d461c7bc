// Finds out what an entry of the header cache takes for granted. assumptions.h says why.
#pragma once

#include "assumptions.h"

#include "clang/AST/ASTMutationListener.h"
#include "clang/AST/DeclContextInternals.h"
#include "clang/AST/DeclFriend.h"
#include "clang/Sema/Sema.h"

namespace cxxlift {

// Poses as a source of declarations that has none, so that Sema tells it of each lookup in a
// namespace and of each undefined class whose definition it wants.
class Inquiry final : public clang::ExternalASTSource, public clang::ASTMutationListener {
  using Lookup = std::pair<const clang::DeclContext *, clang::DeclarationName>;

  bool &is_faithful;
  clang::Sema *sema = nullptr;
  bool is_instantiating = false;
  bool has_universal_conversion = false;
  // Where each name was last looked up.
  llvm::DenseMap<Lookup, clang::SourceLocation> lookups;
  llvm::SetVector<const clang::Decl *> wanted;
  // Constants, functions and enumerations whose definitions Sema would use without asking.
  std::vector<const clang::Decl *> evaluable;
  std::vector<const clang::DeclContext *> watched;
  llvm::SetVector<const clang::Decl *> lambda_scopes;
  std::vector<const clang::Decl *> users_specialisations;
  std::vector<const clang::ClassTemplatePartialSpecializationDecl *> partials;

  // What an instantiation concludes is saved with it, even if a constraint led to it.
  bool is_inquiring() const {
    using Context = clang::Sema::CodeSynthesisContext;
    if (is_instantiating)
      return true;
    for (const Context &context : llvm::reverse(sema->CodeSynthesisContexts))
      if (context.Kind == Context::TemplateInstantiation)
        return false;
      else if (context.Kind == Context::ConstraintsCheck ||
               context.Kind == Context::ConstraintSubstitution)
        return true;
    return false;
  }

  // Sema asks about a name for as long as its entry carries this mark.
  static void keep_asking(const clang::DeclContext &scope, clang::DeclarationName name) {
    (*scope.getLookupPtr())[name].setHasExternalDecls();
  }

  void watch(const clang::Decl &decl) {
    if (auto *record = llvm::dyn_cast<clang::CXXRecordDecl>(&decl)) {
      if (!record->isDependentContext() && !record->isInjectedClassName() &&
          (record->isBeingDefined() || !is_defined(pattern_of(decl)))) {
        record->setHasExternalLexicalStorage();
        watched.push_back(record);
      }
    } else if (const clang::FunctionDecl *function = decl.getAsFunction()) {
      if (function->getReturnType()->getContainedDeducedType() ||
          (function->isConstexpr() && !function->isTemplated()))
        evaluable.push_back(function);
    } else if (auto *variable = llvm::dyn_cast<clang::VarDecl>(&decl)) {
      if (variable->getType().isConstQualified() || variable->getType()->isReferenceType())
        evaluable.push_back(variable);
    } else if (llvm::isa<clang::EnumDecl>(decl) && !is_standard(decl)) {
      evaluable.push_back(&decl);
    }
  }

  // Whether a constant may yet become usable, or a function callable, in a constant expression.
  static bool may_be_evaluated_later(const clang::Decl &decl) {
    auto *variable = llvm::dyn_cast<clang::VarDecl>(&decl);
    if (variable && (variable->getAnyInitializer() || variable->isTemplated() ||
                     !(variable->getType()->isIncompleteType() ||
                       variable->getType()->isLiteralType(decl.getASTContext()))))
      return false;
    return decl.isReferenced();
  }

  // Whether a member defines a function that can be declared elsewhere too. The rest of the file could
  // tell from such a function that its class has been instantiated.
  static bool defines_shared_friend(const clang::Decl &member) {
    auto *befriending = llvm::dyn_cast<clang::FriendDecl>(&member);
    const clang::NamedDecl *named = befriending ? befriending->getFriendDecl() : nullptr;
    const clang::FunctionDecl *function = named ? named->getAsFunction() : nullptr;
    return function && function->isThisDeclarationInstantiatedFromAFriendDefinition() &&
           (function->getPreviousDecl() ||
            (function->getIdentifier() && !function->isTemplated() &&
             function->getReturnType()->isUndeducedType()));
  }

  void want(const clang::Decl &decl) { wanted.insert(pattern_of(decl).getCanonicalDecl()); }

public:
  explicit Inquiry(bool &is_faithful) : is_faithful(is_faithful) {}

  void start(clang::Sema &started) {
    sema = &started;
    sema->Context.setExternalSource(this);
  }

  // Everything that Sema does from now on is done too soon.
  void start_instantiating() { is_instantiating = true; }

  void finish(Notes &notes) {
    for (const clang::DeclContext *scope : watched) {
      scope->setHasExternalLexicalStorage(false);
      scope->setHasExternalVisibleStorage(false);
    }
    for (const clang::Decl *decl : evaluable)
      if (may_be_evaluated_later(*decl))
        want(*decl);
    // A class remembers the partial specialisation that was chosen for it, even if that is undefined.
    for (auto *partial : partials)
      if (!is_defined(*partial))
        for (auto *instance : partial->getSpecializedTemplate()->specializations())
          if (!instance->hasDefinition() &&
              !llvm::isa<clang::ClassTemplateDecl *>(instance->getSpecializedTemplateOrPartial()))
            wanted.insert(partial);
    for (const clang::Decl *decl : wanted)
      if (!is_defined(*decl))
        notes.add(Note::AssumedUndefined, *decl);
    for (auto &[lookup, at] : lookups)
      notes.add(Note::AssumedLookups, lookup_key(*lookup.first, lookup.second));
    for (const clang::Decl *scope : lambda_scopes)
      notes.add(Note::LambdaScopes, *scope);
    for (const clang::Decl *specialisation : users_specialisations)
      notes.add(Note::Specialisations, *specialisation);
    if (has_universal_conversion)
      notes.add(Note::AssumedLookups, converts_to_anything);
  }

  bool FindExternalVisibleDeclsByName(const clang::DeclContext *scope, clang::DeclarationName name,
                                      const clang::DeclContext *) override {
    keep_asking(*scope, name);
    // Argument-dependent lookup ignores using-directives, and other names were bound long before.
    if (is_inquiring() && name != clang::DeclarationName::getUsingDirectiveName())
      lookups[{scope, name}] = sema->CodeSynthesisContexts.empty()
                                   ? clang::SourceLocation()
                                   : sema->CodeSynthesisContexts.front().PointOfInstantiation;
    return false;
  }

  // Clang takes the mark off a class before it asks this.
  void FindExternalLexicalDecls(const clang::DeclContext *record,
                                llvm::function_ref<bool(clang::Decl::Kind)>,
                                llvm::SmallVectorImpl<clang::Decl *> &) override {
    record->setHasExternalLexicalStorage();
  }

  void CompleteType(clang::TagDecl *tag) override {
    if (is_inquiring()) {
      wanted.insert(tag->getCanonicalDecl());
      want(*tag);
    }
  }

  void AddedVisibleDecl(const clang::DeclContext *scope, const clang::Decl *decl) override {
    if (!scope->isFileContext())
      return;
    auto &named = *llvm::cast<clang::NamedDecl>(decl);
    const_cast<clang::DeclContext *>(scope)->buildLookup();
    if (!scope->hasExternalVisibleStorage()) {
      scope->setHasExternalVisibleStorage();
      watched.push_back(scope);
    }
    keep_asking(*scope, named.getDeclName());
    watch(named);

    // A later header can contradict a constraint too.
    auto lookup = lookups.find({scope, named.getDeclName()});
    if (lookup == lookups.end() || is_standard(named))
      return;
    auto is_earlier = [&, at = lookup->second](const clang::Decl &other) {
      return at.isInvalid() || other.getLocation().isInvalid() ||
             !sema->SourceMgr.isBeforeInTranslationUnit(at, other.getLocation());
    };
    is_faithful &= !Hindsight{is_earlier, has_universal_conversion}.matters(named);
  }

  void CompletedTagDefinition(const clang::TagDecl *tag) override {
    tag->setHasExternalLexicalStorage(false);
    if (const clang::Decl *scope = numbering_scope(*tag))
      lambda_scopes.insert(scope);
    is_faithful &= !wanted.contains(tag->getCanonicalDecl()) || &pattern_of(*tag) != tag ||
                   is_standard(*tag);
    for (const clang::Decl *member : tag->decls()) {
      watch(*member);
      is_faithful &= !is_instantiating || !defines_shared_friend(*member);
      auto *conversion = llvm::dyn_cast_or_null<clang::CXXConversionDecl>(member->getAsFunction());
      has_universal_conversion |=
          conversion && !tag->isDependentContext() && !is_standard(*tag) &&
          conversion->getConversionType().getNonReferenceType()->isTemplateTypeParmType();
    }
  }

  // Debug information lists the specialisations of the user's templates in the order of their making.
  void AddedCXXTemplateSpecialization(const clang::ClassTemplateDecl *primary,
                                      const clang::ClassTemplateSpecializationDecl *added) override {
    if (auto *partial = llvm::dyn_cast<clang::ClassTemplatePartialSpecializationDecl>(added))
      return partials.push_back(partial);
    watch(*added);
    if (!is_in_system_header(*primary->getCanonicalDecl())) {
      users_specialisations.push_back(added);
      is_faithful &= !is_instantiating;
    }
  }

  void AddedCXXTemplateSpecialization(const clang::VarTemplateDecl *primary,
                                      const clang::VarTemplateSpecializationDecl *) override {
    is_faithful &= !is_instantiating || is_in_system_header(*primary);
  }

  void InstantiationRequested(const clang::ValueDecl *decl) override { DeclarationMarkedUsed(decl); }

  void DeclarationMarkedUsed(const clang::Decl *decl) override {
    if (is_instantiating && is_instantiation(*decl))
      want(*decl);
  }
};

} // namespace cxxlift
