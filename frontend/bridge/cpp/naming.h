// The parts of names, and Clang's own mangling of them. The Rust half is src/naming/.
#pragma once

#include "mangler.h"
#include "unit.h"

#include "cxxlift-clang-bridge/src/naming/raw.rs.h"

// The generated code that includes this file defines these only after their use here.
template <> rust::Vec<cxxlift::RawPart>::Vec() noexcept;
template <> size_t rust::Vec<cxxlift::RawPart>::size() const noexcept;
template <> const cxxlift::RawPart *rust::Vec<cxxlift::RawPart>::data() const noexcept;

#include "names/numbering.h"
#include "types.h"

#include "clang/AST/Attr.h"
#include "clang/AST/GlobalDecl.h"
#include "clang/Basic/SourceManager.h"

namespace cxxlift {

inline const Mangler &new_mangler(const Unit &unit) {
  auto *mangler = new (unit.context)
      Mangler{unit.context,
              std::unique_ptr<clang::ItaniumMangleContext>(clang::ItaniumMangleContext::create(
                  unit.context, unit.context.getDiagnostics()))};
  unit.context.addDestruction(mangler);
  return *mangler;
}

inline bool has_c_linkage(const clang::Decl &decl) {
  if (auto *function = llvm::dyn_cast<clang::FunctionDecl>(&decl))
    return function->isExternC();
  auto *variable = llvm::dyn_cast<clang::VarDecl>(&decl);
  return variable && variable->isExternC();
}

inline bool has_c_name(const Mangler &mangler, const clang::Decl &decl) {
  if (auto *function = llvm::dyn_cast<clang::FunctionDecl>(&decl))
    return !mangler.itanium->shouldMangleCXXName(function);
  return has_c_linkage(decl) || !mangler.context.getLangOpts().CPlusPlus;
}

inline rust::String mangle_decl(const Mangler &mangler, const clang::Decl &decl,
                                RawVariant variant) {
  clang::GlobalDecl entity;
  if (auto *constructor = llvm::dyn_cast<clang::CXXConstructorDecl>(&decl))
    entity = {constructor, variant == RawVariant::Base ? clang::Ctor_Base : clang::Ctor_Complete};
  else if (auto *destructor = llvm::dyn_cast<clang::CXXDestructorDecl>(&decl))
    entity = {destructor, variant == RawVariant::Base       ? clang::Dtor_Base
                          : variant == RawVariant::Deleting ? clang::Dtor_Deleting
                                                            : clang::Dtor_Complete};
  else if (llvm::isa<clang::FunctionDecl, clang::VarDecl, clang::TemplateParamObjectDecl>(decl))
    entity = llvm::cast<clang::NamedDecl>(&decl);
  else
    return {};
  auto &named = llvm::cast<clang::NamedDecl>(decl);
  llvm::SmallString<256> symbol;
  llvm::raw_svector_ostream out(symbol);
  if (auto *label = decl.getAttr<clang::AsmLabelAttr>())
    out << label->getLabel();
  else if (mangler.itanium->shouldMangleDeclName(&named))
    mangler.itanium->mangleName(entity, out);
  else
    out << named.getName();
  return rust::String::lossy(symbol.data(), symbol.size());
}

inline bool is_shared_function(const Mangler &mangler, const clang::Decl &decl) {
  auto *function = llvm::dyn_cast<clang::FunctionDecl>(&decl);
  if (!function || !function->isExternallyVisible())
    return false;
  if (!function->isDefined())
    return true;
  clang::GVALinkage linkage = mangler.context.GetGVALinkageForFunction(function);
  // Each unit makes its own copy of what must be inlined.
  if (linkage == clang::GVA_AvailableExternally)
    return !function->hasAttr<clang::AlwaysInlineAttr>();
  if (linkage != clang::GVA_DiscardableODR)
    return true;
  // A template that a header declares and this file defines: other units cannot instantiate it.
  const clang::SourceManager &sources = mangler.context.getSourceManager();
  const clang::FunctionDecl *pattern = function->getTemplateInstantiationPattern();
  return pattern && !pattern->isInlined() && sources.isInMainFile(pattern->getLocation()) &&
         !sources.isInMainFile(pattern->getFirstDecl()->getLocation());
}

inline rust::String mangle_type(const Mangler &mangler, size_t type) {
  llvm::SmallString<256> symbol;
  llvm::raw_svector_ostream out(symbol);
  mangler.itanium->mangleCXXRTTIName(qual_type(type), out);
  llvm::StringRef encoding = symbol.str().drop_front(strlen("_ZTS"));
  return rust::String::lossy(encoding.data(), encoding.size());
}

inline rust::Str operator_spelling(const clang::Decl &decl) {
  auto *function = llvm::dyn_cast<clang::FunctionDecl>(&decl);
  if (!function || !function->isOverloadedOperator())
    return {};
  return clang::getOperatorSpelling(function->getOverloadedOperator());
}

inline bool is_static_or_const(const clang::NamedDecl &decl) {
  if (auto *function = llvm::dyn_cast<clang::FunctionDecl>(&decl))
    return function->getStorageClass() == clang::SC_Static;
  auto &variable = llvm::cast<clang::VarDecl>(decl);
  return variable.getStorageClass() == clang::SC_Static ||
         (variable.getType().isConstQualified() && !variable.isInline() &&
          !variable.hasExternalStorage());
}

// The attribute of the declaration that a member of a class template's specialisation was made
// from.
inline const clang::AbiTagAttr *tags_of_pattern(const clang::NamedDecl &decl) {
  auto *method = llvm::dyn_cast<clang::CXXMethodDecl>(&decl);
  if (!method)
    return nullptr;
  const clang::FunctionDecl *pattern = method->getInstantiatedFromMemberFunction();
  if (auto *member = method->getDescribedFunctionTemplate();
      member && member->getInstantiatedFromMemberTemplate())
    pattern = member->getInstantiatedFromMemberTemplate()->getTemplatedDecl();
  return pattern ? pattern->getFirstDecl()->getAttr<clang::AbiTagAttr>() : nullptr;
}

// Fills in the record of one name.
class NameWriter {
  const Mangler &mangler;
  clang::ASTContext &context;
  RawName &raw;
  PartWriter particulars;

  // A function type that holds what a name shows of `written`, and no more.
  size_t signature(clang::QualType result, const clang::FunctionProtoType &written) {
    llvm::SmallVector<clang::QualType, 8> parameters;
    for (clang::QualType parameter : written.param_types())
      parameters.push_back(context.getSignatureParameterType(parameter));
    clang::FunctionProtoType::ExtProtoInfo rest;
    rest.Variadic = written.isVariadic();
    return word(context.getFunctionType(result, parameters, rest));
  }

  size_t signature(const clang::FunctionDecl &function) {
    auto &written = *function.getType()->castAs<clang::FunctionProtoType>();
    return signature(written.getReturnType(), written);
  }

  void constraint(Form form, const clang::Expr *expr) {
    if (expr)
      particulars.add(form).low_bits =
          reinterpret_cast<size_t>(static_cast<const clang::Stmt *>(expr));
  }

  // The variable, field or parameter whose initialiser holds a closure.
  const clang::Decl *owner_of(const clang::NamedDecl &decl) {
    auto *record = llvm::dyn_cast<clang::CXXRecordDecl>(&decl);
    if (!record || !record->isLambda())
      return nullptr;
    if (const clang::Decl *owner = record->getLambdaContextDecl())
      return owner;
    return place_of(mangler, decl).owner;
  }

  // Returns the function, class or namespace around the entity, if any.
  const clang::DeclContext *scope(const clang::NamedDecl &decl) {
    const clang::DeclContext *parent = decl.getDeclContext()->getRedeclContext();
    while (llvm::isa<clang::RequiresExprBodyDecl>(parent))
      parent = parent->getParent()->getRedeclContext();
    const clang::Decl *owner = owner_of(decl);
    if (auto *parameter = llvm::dyn_cast_or_null<clang::ParmVarDecl>(owner)) {
      parent = parameter->getDeclContext();
      if (auto *function = llvm::dyn_cast<clang::FunctionDecl>(parent)) {
        raw.scope_kind = RawScopeKind::DefaultArgument;
        raw.from_last = function->getNumParams() - 1 - parameter->getFunctionScopeIndex();
      }
    } else if (llvm::isa_and_nonnull<clang::VarDecl, clang::FieldDecl>(owner) &&
               !parent->isFunctionOrMethod()) {
      raw.scope_kind = RawScopeKind::Initialiser;
      raw.scope = owner;
      return parent;
    } else if (has_c_linkage(decl)) {
      return nullptr;
    } else if (decl.isLocalExternDecl()) {
      parent = parent->getEnclosingNamespaceContext();
    }
    if (parent->isTranslationUnit())
      return parent;
    raw.scope = clang::Decl::castFromDeclContext(parent);
    if (parent->isDependentContext() && raw.scope_kind == RawScopeKind::Declared)
      raw.scope_kind = RawScopeKind::Pattern;
    return parent;
  }

  void closure(const clang::CXXRecordDecl &lambda) {
    raw.kind = RawNameKind::Closure;
    unsigned number = lambda.getLambdaManglingNumber();
    Mangler::Place place = place_of(mangler, lambda);
    bool has_scope = place.owner || lambda.getDeclContext()->isFunctionOrMethod();
    raw.occurrence = number > 0 ? number - 1 : place.occurrence;
    raw.ordinal = number > 0 && !has_scope ? raw.occurrence : place.ordinal;
    if (number > 0 && place.owner && !lambda.getLambdaContextDecl()) {
      particulars.add(Form::NumberInClass).low_bits = raw.occurrence;
      raw.occurrence = place.occurrence;
    }
    raw.is_instantiated =
        lambda.getLambdaCallOperator()->getTemplateInstantiationPattern() ||
        (lambda.isGenericLambda() &&
         lambda.getDependentLambdaCallOperator()->getInstantiatedFromMemberTemplate());
    raw.ty = signature(context.VoidTy,
                       *lambda.getLambdaTypeInfo()->getType()->castAs<clang::FunctionProtoType>());
    for (const clang::NamedDecl *parameter : lambda.getLambdaExplicitTemplateParameters())
      PartWriter(context, raw.last_parts).parameter(*parameter);
    if (auto *parameters = lambda.getGenericLambdaTemplateParameterList())
      constraint(Form::HeadConstraint, parameters->getRequiresClause());
    if (const clang::CXXMethodDecl *invoker = lambda.getLambdaStaticInvoker())
      constraint(Form::Constraint, invoker->getTrailingRequiresClause().ConstraintExpr);
  }

  void unnamed_type(const clang::TagDecl &tag, const clang::DeclContext *parent) {
    auto *record = llvm::dyn_cast<clang::CXXRecordDecl>(&tag);
    bool is_closure = record && record->isLambda();
    if (const clang::TypedefNameDecl *alias = tag.getTypedefNameForAnonDecl()) {
      raw.identifier = text(alias->getName());
      return;
    }
    if (is_closure && (record->getLambdaManglingNumber() > 0 || !tag.isExternallyVisible())) {
      closure(*record);
    } else {
      raw.kind = RawNameKind::Unnamed;
      bool is_counted = tag.isExternallyVisible() || !parent->isFunctionOrMethod();
      raw.ordinal = raw.occurrence =
          is_counted ? context.getManglingNumber(&tag) - 1 : place_of(mangler, tag).ordinal;
    }
    raw.is_private =
        !tag.isExternallyVisible() && !(is_closure && record->getLambdaManglingNumber() > 0);
    if (raw.is_private)
      raw.number =
          mangler.itanium->getAnonymousStructId(&tag, llvm::dyn_cast<clang::FunctionDecl>(parent));
  }

  void unnamed(const clang::NamedDecl &decl, const clang::DeclContext *parent) {
    if (llvm::isa<clang::NamespaceDecl>(decl)) {
      raw.kind = RawNameKind::AnonymousNamespace;
    } else if (auto *tag = llvm::dyn_cast<clang::TagDecl>(&decl)) {
      unnamed_type(*tag, parent);
    } else if (auto *decomposition = llvm::dyn_cast<clang::DecompositionDecl>(&decl)) {
      raw.kind = RawNameKind::Bindings;
      for (const clang::BindingDecl *binding : decomposition->bindings())
        raw.bindings.push_back(rust::String(binding->getName().str()));
    } else if (auto *object = llvm::dyn_cast<clang::TemplateParamObjectDecl>(&decl)) {
      raw.kind = RawNameKind::ParameterObject;
      PartWriter(context, raw.last_parts)
          .value(object->getType(), object->getValue(), Typing::Implied);
    } else if (auto *variable = llvm::dyn_cast<clang::VarDecl>(&decl)) {
      raw.kind = RawNameKind::AnonymousUnion;
      raw.is_static = parent->isFileContext();
      auto *anonymous = variable->getType()->getAsRecordDecl();
      auto *first = anonymous ? anonymous->findFirstNamedDataMember() : nullptr;
      raw.identifier = text(first ? first->getName() : "");
    }
  }

  void last_part(const clang::NamedDecl &decl, const clang::DeclContext *parent) {
    clang::DeclarationName name = decl.getDeclName();
    switch (name.getNameKind()) {
    case clang::DeclarationName::Identifier:
      if (!decl.getIdentifier())
        return unnamed(decl, parent);
      raw.identifier = text(decl.getName());
      raw.is_static = parent && parent->isFileContext() &&
                      llvm::isa<clang::FunctionDecl, clang::VarDecl>(decl) &&
                      decl.getFormalLinkage() == clang::Linkage::Internal &&
                      (!decl.isInAnonymousNamespace() || is_static_or_const(decl));
      break;
    case clang::DeclarationName::CXXConstructorName:
      raw.kind = RawNameKind::Constructor;
      break;
    case clang::DeclarationName::CXXDestructorName:
      raw.kind = RawNameKind::Destructor;
      break;
    case clang::DeclarationName::CXXConversionFunctionName:
      raw.kind = RawNameKind::Conversion;
      raw.ty = word(name.getCXXNameType());
      break;
    case clang::DeclarationName::CXXOperatorName:
      raw.kind = RawNameKind::Operator;
      break;
    case clang::DeclarationName::CXXLiteralOperatorName:
      raw.kind = RawNameKind::LiteralOperator;
      raw.identifier = text(name.getCXXLiteralIdentifier()->getName());
      break;
    default:
      break;
    }
  }

  // Sema does not number the static variables that hold the results of `get`, though those of a
  // pack have one name. They follow the ordinary statics of that name.
  void number_holder(const clang::VarDecl &holder) {
    unsigned number = 1;
    bool is_earlier = true;
    for (const clang::Decl *decl : holder.getDeclContext()->decls()) {
      auto *other = llvm::dyn_cast<clang::VarDecl>(decl);
      is_earlier &= other != &holder;
      if (other && other->isStaticLocal() && other->getIdentifier() == holder.getIdentifier())
        number += is_earlier || !other->isImplicit();
    }
    context.setManglingNumber(&holder, number);
  }

  // Sema numbers the local entities that other units can name. The rest are numbered as they are
  // met, and Clang's mangler is shown them in that order so that it gives the same numbers.
  unsigned local_occurrence(const clang::NamedDecl &decl, const clang::DeclContext *function) {
    auto *variable = llvm::dyn_cast<clang::VarDecl>(&decl);
    if (variable && variable->isImplicit() && variable->isStaticLocal() && decl.getIdentifier())
      number_holder(*variable);
    if (decl.isExternallyVisible())
      return context.getManglingNumber(&decl) - 1;
    if (auto known = mangler.occurrences.find(&decl); known != mangler.occurrences.end())
      return known->second;
    Mangler::Namesakes &namesakes = mangler.namesakes[{function, decl.getIdentifier()}];
    unsigned occurrence = mangler.occurrences[&decl] = namesakes.size();
    namesakes.push_back(&decl);
    if (occurrence > 0 && context.getLangOpts().CPlusPlus)
      for (const clang::NamedDecl *shown : llvm::ArrayRef(namesakes).take_back(2)) {
        if (auto *tag = llvm::dyn_cast<clang::TagDecl>(shown))
          mangle_type(mangler, word(context.getCanonicalTagType(tag)));
        else
          mangle_decl(mangler, *shown, RawVariant::Complete);
      }
    return occurrence;
  }

  void overloading_attributes(const clang::FunctionDecl &function) {
    for (auto *condition : function.specific_attrs<clang::EnableIfAttr>())
      constraint(Form::Condition, condition->getCond());
    auto has_size = [](const clang::Decl *parameter) {
      return parameter->hasAttr<clang::PassObjectSizeAttr>();
    };
    if (llvm::none_of(function.parameters(), has_size))
      return;
    for (const clang::ParmVarDecl *parameter : function.parameters()) {
      auto *size = parameter->getAttr<clang::PassObjectSizeAttr>();
      RawPart &part = particulars.add(size ? Form::ObjectSize : Form::Nothing);
      part.low_bits = size ? size->getType() : 0;
      part.flag = size && size->isDynamic();
    }
  }

  // Returns the declaration whose name and attributes the symbol shows.
  const clang::NamedDecl &function(const clang::FunctionDecl &function) {
    raw.has_explicit_object = function.hasCXXExplicitFunctionObjectParameter();
    overloading_attributes(function);
    const clang::FunctionTemplateDecl *primary = function.getPrimaryTemplate();
    const clang::FunctionDecl &shown = primary ? *primary->getTemplatedDecl() : function;
    constraint(Form::Constraint, shown.getTrailingRequiresClause().ConstraintExpr);
    if (shown.isMemberLikeConstrainedFriend())
      particulars.add(Form::Friend, {},
                      clang::Decl::castFromDeclContext(shown.getLexicalDeclContext()));
    if (!primary && has_guard_before_deduction(function))
      particulars.add(Form::GuardBeforeDeduction);
    if (!primary)
      return function;

    raw.written_type = signature(shown);
    raw.is_instantiated = primary->getInstantiatedFromMemberTemplate();
    raw.is_specialisation = true;
    PartWriter writer(context, raw.arguments);
    auto list = function.getTemplateSpecializationArgs()->asArray();
    auto *owner = llvm::dyn_cast<clang::CXXRecordDecl>(function.getDeclContext());
    if (owner && owner->isGenericLambda()) {
      writer.arguments(list, primary);
    } else {
      writer.overloadable_arguments(list, *primary->getTemplateParameters());
      constraint(Form::HeadConstraint, primary->getTemplateParameters()->getRequiresClause());
    }
    return shown;
  }

  // The same for any entity: for a specialisation it is the template's.
  const clang::NamedDecl &specialisation(const clang::NamedDecl &decl) {
    if (auto *as_function = llvm::dyn_cast<clang::FunctionDecl>(&decl))
      return function(*as_function);
    const clang::TemplateDecl *primary = llvm::dyn_cast<clang::TemplateDecl>(&decl);
    const clang::TemplateArgumentList *list = nullptr;
    if (auto *record = llvm::dyn_cast<clang::ClassTemplateSpecializationDecl>(&decl)) {
      list = &record->getTemplateArgs();
      primary = record->getSpecializedTemplate();
    } else if (auto *variable = llvm::dyn_cast<clang::VarTemplateSpecializationDecl>(&decl)) {
      list = &variable->getTemplateArgs();
      primary = variable->getSpecializedTemplate();
    }
    raw.is_specialisation = list;
    if (list)
      PartWriter(context, raw.arguments).arguments(list->asArray(), primary);
    return primary && primary->getTemplatedDecl() ? *primary->getTemplatedDecl() : decl;
  }

public:
  NameWriter(const Mangler &mangler, RawName &raw)
      : mangler(mangler), context(mangler.context), raw(raw),
        particulars(context, raw.particulars) {}

  void write(const clang::NamedDecl &decl) {
    const clang::NamedDecl &shown = specialisation(decl);
    const clang::DeclContext *parent = scope(decl);
    last_part(shown, parent);
    const clang::AbiTagAttr *tags = shown.getCanonicalDecl()->getAttr<clang::AbiTagAttr>();
    if (!tags && (tags = tags_of_pattern(shown)))
      particulars.add(Form::TagsOnDeclarationOnly);
    if (tags)
      for (llvm::StringRef tag : tags->tags())
        raw.tags.push_back(rust::String::lossy(tag.data(), tag.size()));
    bool is_numbered = raw.kind == RawNameKind::Closure || raw.kind == RawNameKind::Unnamed;
    if (parent && parent->isFunctionOrMethod() && !is_numbered &&
        llvm::isa<clang::TagDecl, clang::VarDecl>(decl)) {
      raw.occurrence = local_occurrence(decl, parent);
      raw.ordinal = place_of(mangler, decl).ordinal;
    }
  }

  size_t unsubstituted_type(const clang::FunctionDecl &function) {
    const clang::FunctionTemplateDecl *original = function.getPrimaryTemplate();
    while (original && original->getInstantiatedFromMemberTemplate())
      original = original->getInstantiatedFromMemberTemplate();
    return original ? signature(*original->getTemplatedDecl()) : 0;
  }
};

inline size_t unsubstituted_type(const Mangler &mangler, const clang::Decl &decl) {
  RawName unused{};
  auto *function = llvm::dyn_cast<clang::FunctionDecl>(&decl);
  return function ? NameWriter(mangler, unused).unsubstituted_type(*function) : 0;
}

inline bool is_externally_visible(const clang::Decl &decl) {
  auto *named = llvm::dyn_cast<clang::NamedDecl>(&decl);
  return named && named->isExternallyVisible();
}

inline bool takes_this(const clang::Decl &decl) {
  auto *method = llvm::dyn_cast<clang::CXXMethodDecl>(&decl);
  return method && method->isImplicitObjectMemberFunction();
}

inline RawName describe_name(const Mangler &mangler, const clang::Decl &decl) {
  RawName raw{};
  if (auto *named = llvm::dyn_cast<clang::NamedDecl>(&decl))
    NameWriter(mangler, raw).write(*named);
  return raw;
}

} // namespace cxxlift
