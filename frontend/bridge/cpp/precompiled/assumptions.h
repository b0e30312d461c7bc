// Keeps conclusions that were reached too soon from outliving a later declaration.
//
// An entry of the header cache holds templates that Clang would have instantiated at the end of the
// file. It also forgets whether constraints were satisfied, which Clang would have remembered and now
// works out again. Either is the same as without the cache unless the file goes on to declare
// something that the work would have found:
//
//     an overload            of a name that it looked up in that namespace
//     a definition           of a class, a template or a constant that it found undefined
//     a specialisation       that it would have chosen
//
// `Inquiry` notes the first two while the entry is made, and `Contradictions` looks for all three in
// the rest of the file. They also see to it that no lambda is numbered in a scope whose count has been
// lost.
#pragma once

#include "notes.h"

#include "clang/AST/ASTMutationListener.h"
#include "clang/AST/DeclContextInternals.h"
#include "clang/AST/DeclFriend.h"
#include "clang/Sema/Sema.h"
#include "clang/Sema/TemplateDeduction.h"
#include "llvm/Support/xxhash.h"

namespace cxxlift {

// Stands among the lookups if the headers have a class that converts to any type at all.
constexpr uint64_t converts_to_anything = 0;

inline uint64_t lookup_key(const clang::DeclContext &innermost, clang::DeclarationName name) {
  std::string text = name.getAsString();
  for (const clang::DeclContext *scope = &innermost; scope; scope = scope->getParent())
    if (auto *space = llvm::dyn_cast<clang::NamespaceDecl>(scope))
      (text += ' ') += space->getName();
  return llvm::xxh3_64bits(text);
}

// The declaration whose definition would define `decl`: its template's, or else itself.
inline const clang::Decl &pattern_of(const clang::Decl &decl) {
  const clang::Decl *pattern = nullptr;
  if (auto *function = llvm::dyn_cast<clang::FunctionDecl>(&decl)) {
    pattern = function->getTemplateInstantiationPattern();
  } else if (auto *variable = llvm::dyn_cast<clang::VarDecl>(&decl)) {
    pattern = variable->getTemplateInstantiationPattern();
  } else if (auto *instance = llvm::dyn_cast<clang::ClassTemplateSpecializationDecl>(&decl)) {
    const clang::ClassTemplateDecl *from = instance->getSpecializedTemplate();
    while (!from->isMemberSpecialization() && from->getInstantiatedFromMemberTemplate())
      from = from->getInstantiatedFromMemberTemplate();
    pattern = instance->isExplicitSpecialization() ? nullptr : from->getTemplatedDecl();
  } else if (auto *record = llvm::dyn_cast<clang::CXXRecordDecl>(&decl)) {
    pattern = record->getTemplateInstantiationPattern();
  }
  return pattern ? *pattern : decl;
}

inline bool is_defined(const clang::Decl &decl) {
  const clang::FunctionDecl *definition;
  if (auto *function = llvm::dyn_cast<clang::FunctionDecl>(&decl))
    return function->isDefined(definition, true) || function->isLateTemplateParsed();
  return decl_definition(decl);
}

// The scope in which a class is numbered, if it is a lambda's and its symbol has such a number.
inline const clang::Decl *numbering_scope(const clang::TagDecl &tag) {
  auto *closure = llvm::dyn_cast<clang::CXXRecordDecl>(&tag);
  if (!closure || !closure->isLambda() || closure->getLambdaManglingNumber() == 0)
    return nullptr;
  const clang::Decl *owner = closure->getLambdaContextDecl();
  return (owner ? owner : llvm::cast<clang::Decl>(closure->getDeclContext()))->getCanonicalDecl();
}

inline bool is_in_system_header(const clang::Decl &decl) {
  return decl.getASTContext().getSourceManager().isInSystemHeader(decl.getLocation());
}

// Whether a declaration is the standard library's, whose headers mean the same in any order.
inline bool is_standard(const clang::Decl &decl) {
  const clang::NamespaceDecl *outermost = nullptr;
  for (const clang::DeclContext *scope = decl.getDeclContext(); scope; scope = scope->getParent())
    if (auto *space = llvm::dyn_cast<clang::NamespaceDecl>(scope))
      outermost = space;
  return outermost && (outermost->getName() == "std" || outermost->getName().starts_with("__")) &&
         is_in_system_header(decl);
}

// Tells whether a lookup might have had another outcome if it had found a later declaration.
struct Hindsight {
  // Whether a declaration came before the lookup.
  llvm::function_ref<bool(const clang::Decl &)> is_earlier;
  bool has_universal_conversion;

  bool matters(const clang::NamedDecl &found) const {
    if (found.getFriendObjectKind() || found.isLocalExternDecl() ||
        (found.isImplicit() && !llvm::isa<clang::UsingShadowDecl>(found)))
      return false;
    const clang::FunctionDecl *function = found.getUnderlyingDecl()->getAsFunction();
    for (const clang::Decl *old = found.getPreviousDecl(); old; old = old->getPreviousDecl())
      if (!old->getFriendObjectKind() && !old->isLocalExternDecl())
        return function && adds_to_its_declaration(*function);
    return !function || llvm::isa<clang::CXXDeductionGuideDecl>(function) ||
           llvm::none_of(function->parameters(), [&](const clang::ParmVarDecl *parameter) {
             return !parameter->hasDefaultArg() && is_out_of_reach(*function, *parameter);
           });
  }

private:
  static bool adds_to_its_declaration(const clang::FunctionDecl &function) {
    auto is_new = [](auto *attribute) { return !attribute->isInherited() && !attribute->isImplicit(); };
    auto has_new_default = [](auto *parameter) {
      return parameter->hasDefaultArg() && !parameter->hasInheritedDefaultArg();
    };
    return llvm::any_of(function.parameters(), has_new_default) ||
           (!is_standard(function) && (function.isTemplated() || llvm::any_of(function.attrs(), is_new)));
  }

  // A class that the lookup's arguments needed, and that was only declared, is assumed undefined.
  bool is_later(const clang::TagDecl &tag) const {
    const clang::TagDecl *definition = tag.getDefinition();
    return !is_earlier(definition ? *definition : *tag.getFirstDecl());
  }

  static bool has_converting_constructor(const clang::TagDecl &tag) {
    auto *record = llvm::dyn_cast<clang::CXXRecordDecl>(&tag);
    if (!record)
      return false;
    return !record->hasDefinition() || record->hasInheritedConstructor() ||
           llvm::any_of(record->getDefinition()->decls(), [](const clang::Decl *member) {
             auto *constructor = llvm::dyn_cast_or_null<clang::CXXConstructorDecl>(member->getAsFunction());
             return constructor && !constructor->isCopyOrMoveConstructor() &&
                    !constructor->isExplicit() && constructor->getMinRequiredArguments() <= 1 &&
                    (constructor->getNumParams() > 0 || constructor->isVariadic());
           });
  }

  // Whether no argument of the lookup's can have initialised a parameter, or else only one that had
  // already found the function as a friend.
  bool is_out_of_reach(const clang::FunctionDecl &function, const clang::ParmVarDecl &parameter) const {
    const clang::Type *type = parameter.getType().getNonReferenceType().getCanonicalType().getTypePtr();
    if (auto *deduced = llvm::dyn_cast<clang::TemplateSpecializationType>(type)) {
      auto *from = llvm::dyn_cast_or_null<clang::ClassTemplateDecl>(
          deduced->getTemplateName().getAsTemplateDecl());
      return from && is_later(*from->getTemplatedDecl());
    }
    const clang::TagDecl *tag = type->isDependentType() ? nullptr : type->getAsTagDecl();
    auto is_its_friend = [&](const clang::FunctionDecl *declaration) {
      return declaration->getLexicalDeclContext()->Equals(tag);
    };
    return tag && (is_later(*tag) || llvm::any_of(function.redecls(), is_its_friend)) &&
           (is_standard(function) || (!has_universal_conversion && !has_converting_constructor(*tag)));
  }
};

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

// Hears of what the rest of the file declares, and judges it when the file has ended.
class Contradictions final : public clang::ASTMutationListener {
  std::vector<uint64_t> lookups;
  std::vector<const clang::NamedDecl *> overloads;
  std::vector<const clang::ClassTemplatePartialSpecializationDecl *> partial_classes;
  std::vector<const clang::VarTemplatePartialSpecializationDecl *> partial_variables;
  llvm::DenseSet<const clang::Decl *> lambda_scopes;
  bool has_silent_specialisation = false;

  bool was_looked_up(uint64_t key) const { return llvm::binary_search(lookups, key); }

  template <class Partial> static bool would_be_chosen(clang::Sema &sema, const Partial *partial) {
    auto *primary = partial->getSpecializedTemplate();
    if (!primary->getCanonicalDecl()->isFromASTFile())
      return false;
    if (primary->getDeclContext()->isDependentContext())
      return true;
    // Deduction can add to the specialisations.
    return llvm::any_of(llvm::to_vector(primary->specializations()), [&](auto *instance) {
      clang::sema::TemplateDeductionInfo info(partial->getLocation());
      return instance->getFirstDecl()->isFromASTFile() && !instance->isExplicitSpecialization() &&
             sema.DeduceTemplateArguments(const_cast<Partial *>(partial),
                                          instance->getTemplateArgs().asArray(),
                                          info) == clang::TemplateDeductionResult::Success;
    });
  }

  // Sema itself rejects any other explicit specialisation of something that has been instantiated.
  static bool specialises_silently(const clang::Decl &decl) {
    if (llvm::isa<clang::NamespaceDecl, clang::LinkageSpecDecl>(decl))
      return llvm::any_of(llvm::cast<clang::DeclContext>(&decl)->decls(),
                          [](auto *member) { return specialises_silently(*member); });
    auto *member = llvm::dyn_cast<clang::RedeclarableTemplateDecl>(&decl);
    auto *function = llvm::dyn_cast<clang::FunctionDecl>(&decl);
    return ((member && member->isMemberSpecialization()) ||
            (function && function->isDeleted() && !is_instantiation(decl))) &&
           decl.getCanonicalDecl()->isFromASTFile();
  }

public:
  void start(const Notes &notes) {
    lookups = notes.numbers(Note::AssumedLookups);
    llvm::sort(lookups);
  }

  void parsed(const clang::Decl &decl) { has_silent_specialisation |= specialises_silently(decl); }

  bool exist(clang::Sema &sema, const Notes &notes) const {
    auto is_earlier = [](const clang::Decl &decl) { return decl.isFromASTFile(); };
    Hindsight hindsight{is_earlier, was_looked_up(converts_to_anything)};
    auto is_chosen = [&](auto *partial) { return would_be_chosen(sema, partial); };
    return has_silent_specialisation ||
           llvm::any_of(overloads, [&](auto *decl) { return hindsight.matters(*decl); }) ||
           llvm::any_of(notes.declarations(Note::AssumedUndefined, Notes::Which::AlreadyRead),
                        [](auto *decl) { return is_defined(*decl); }) ||
           llvm::any_of(notes.declarations(Note::LambdaScopes, Notes::Which::AlreadyRead),
                        [&](auto *scope) { return lambda_scopes.contains(scope); }) ||
           llvm::any_of(partial_classes, is_chosen) || llvm::any_of(partial_variables, is_chosen);
  }

  void AddedVisibleDecl(const clang::DeclContext *scope, const clang::Decl *decl) override {
    auto &named = *llvm::cast<clang::NamedDecl>(decl);
    if (scope->isFileContext() && !decl->getFriendObjectKind() &&
        was_looked_up(lookup_key(*scope, named.getDeclName())))
      overloads.push_back(&named);
  }

  void CompletedTagDefinition(const clang::TagDecl *tag) override {
    if (const clang::Decl *scope = numbering_scope(*tag))
      lambda_scopes.insert(scope);
  }

  void AddedCXXTemplateSpecialization(const clang::ClassTemplateDecl *,
                                      const clang::ClassTemplateSpecializationDecl *added) override {
    if (auto *partial = llvm::dyn_cast<clang::ClassTemplatePartialSpecializationDecl>(added))
      partial_classes.push_back(partial);
  }

  void AddedCXXTemplateSpecialization(const clang::VarTemplateDecl *,
                                      const clang::VarTemplateSpecializationDecl *added) override {
    if (auto *partial = llvm::dyn_cast<clang::VarTemplatePartialSpecializationDecl>(added))
      partial_variables.push_back(partial);
  }
};

} // namespace cxxlift
