// The parts of names, and Clang's own mangling of them. The Rust half is src/naming/.
#pragma once

#include "mangler.h"
#include "unit.h"

#include "cxxlift-clang-bridge/src/naming/raw.rs.h"

// The generated code that includes this file defines this only after its use here.
template <> rust::Vec<cxxlift::RawArgument>::Vec() noexcept;

#include "types.h"

#include "clang/AST/Attr.h"
#include "clang/AST/GlobalDecl.h"
#include "clang/Basic/SourceManager.h"

namespace cxxlift {

inline const Mangler &new_mangler(const Unit &unit) {
  auto *mangler = new (unit.context) Mangler{
      unit.context, std::unique_ptr<clang::ItaniumMangleContext>(clang::ItaniumMangleContext::create(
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
  return has_c_linkage(decl);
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

// g++ 12 and Clang 17 leave constraints and template parameter declarations out of a function's name.
inline rust::String mangle_decl_as_gcc(const Mangler &mangler, const clang::Decl &decl,
                                       RawVariant variant) {
  auto &language = const_cast<clang::LangOptions &>(mangler.context.getLangOpts());
  clang::LangOptions::ClangABI current = language.getClangABICompat();
  language.setClangABICompat(clang::LangOptions::ClangABI::Ver17);
  rust::String symbol = mangle_decl(mangler, decl, variant);
  language.setClangABICompat(current);
  return symbol;
}

inline bool is_shared_specialisation(const Mangler &mangler, const clang::Decl &decl) {
  auto *function = llvm::dyn_cast<clang::FunctionDecl>(&decl);
  if (!function || !(function->getPrimaryTemplate() || function->getTrailingRequiresClause()) ||
      !function->isExternallyVisible())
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

// Fills in the record of one name.
class NameWriter {
  const Mangler &mangler;
  const clang::ASTContext &context;
  RawName &raw;

  // A function type that holds what a name shows of `written`, and no more.
  size_t signature(clang::QualType result, const clang::FunctionProtoType &written) {
    llvm::SmallVector<clang::QualType, 8> parameters;
    for (clang::QualType parameter : written.param_types())
      parameters.push_back(mangled_form(context, context.getSignatureParameterType(parameter)));
    clang::FunctionProtoType::ExtProtoInfo rest;
    rest.Variadic = written.isVariadic();
    return word(context.getFunctionType(mangled_form(context, result), parameters, rest));
  }

  // Returns the function, class or namespace around the entity, if any.
  const clang::DeclContext *scope(const clang::NamedDecl &decl) {
    const clang::DeclContext *parent = decl.getDeclContext()->getRedeclContext();
    auto *record = llvm::dyn_cast<clang::CXXRecordDecl>(&decl);
    auto *owner = record && record->isLambda() ? record->getLambdaContextDecl() : nullptr;
    if (auto *parameter = llvm::dyn_cast_or_null<clang::ParmVarDecl>(owner)) {
      parent = parameter->getDeclContext();
      if (auto *function = llvm::dyn_cast<clang::FunctionDecl>(parent)) {
        raw.scope_kind = RawScopeKind::DefaultArgument;
        raw.from_last = function->getNumParams() - 1 - parameter->getFunctionScopeIndex();
      }
    } else if (llvm::isa_and_nonnull<clang::VarDecl, clang::FieldDecl>(owner) &&
               !parent->isFunctionOrMethod() && !owner->isTemplated()) {
      raw.scope_kind = RawScopeKind::Initialiser;
      raw.scope = owner;
      // In a local class Clang leaves the function's signature out of such a closure's type, which
      // the grammar has no way to say.
      raw.has_expression |= owner->getParentFunctionOrMethod() != nullptr;
      return parent;
    } else if (owner && !parent->isFunctionOrMethod()) {
      raw.has_expression = true;
    } else if (has_c_linkage(decl)) {
      return nullptr;
    } else if (decl.isLocalExternDecl()) {
      parent = parent->getEnclosingNamespaceContext();
    }
    const clang::Decl *enclosing = clang::Decl::castFromDeclContext(parent);
    if (llvm::isa<clang::NamespaceDecl, clang::CXXRecordDecl, clang::FunctionDecl>(enclosing) &&
        !parent->isDependentContext())
      raw.scope = enclosing;
    else if (!parent->isTranslationUnit())
      raw.has_expression = true;
    return parent;
  }

  void closure(const clang::CXXRecordDecl &lambda) {
    raw.kind = RawNameKind::Closure;
    raw.occurrence = lambda.getLambdaManglingNumber() - 1;
    raw.ty = signature(context.VoidTy,
                       *lambda.getLambdaTypeInfo()->getType()->castAs<clang::FunctionProtoType>());
    for (const clang::NamedDecl *parameter : lambda.getLambdaExplicitTemplateParameters())
      if (!ArgumentWriter(context, raw.closure_parameters).add_parameter(*parameter))
        raw.has_expression = true;
    auto *parameters = lambda.getGenericLambdaTemplateParameterList();
    raw.has_expression |= parameters && parameters->getRequiresClause();
  }

  void unnamed_type(const clang::TagDecl &tag, const clang::DeclContext *parent) {
    auto *record = llvm::dyn_cast<clang::CXXRecordDecl>(&tag);
    if (const clang::TypedefNameDecl *alias = tag.getTypedefNameForAnonDecl()) {
      raw.identifier = text(alias->getName());
    } else if (record && record->isLambda() && record->getLambdaManglingNumber() > 0) {
      closure(*record);
    } else if (tag.isExternallyVisible()) {
      raw.kind = RawNameKind::Unnamed;
      raw.occurrence = context.getManglingNumber(&tag) - 1;
    } else {
      raw.kind = RawNameKind::Private;
      raw.number =
          mangler.itanium->getAnonymousStructId(&tag, llvm::dyn_cast<clang::FunctionDecl>(parent));
    }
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
    } else if (auto *variable = llvm::dyn_cast<clang::VarDecl>(&decl)) {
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
                      !decl.isInAnonymousNamespace();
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
      raw.has_expression = true;
    }
  }

  // Sema does not number the static variables that hold the results of `get`, though those of a pack
  // have one name. They follow the ordinary statics of that name.
  void number_holder(const clang::VarDecl &holder) {
    unsigned number = 1;
    bool is_earlier = true;
    for (const clang::Decl *decl : holder.getDeclContext()->decls()) {
      auto *other = llvm::dyn_cast<clang::VarDecl>(decl);
      is_earlier &= other != &holder;
      if (other && other->isStaticLocal() && other->getIdentifier() == holder.getIdentifier())
        number += is_earlier || !other->isImplicit();
    }
    const_cast<clang::ASTContext &>(context).setManglingNumber(&holder, number);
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
    if (occurrence > 0)
      for (const clang::NamedDecl *shown : llvm::ArrayRef(namesakes).take_back(2)) {
        if (auto *tag = llvm::dyn_cast<clang::TagDecl>(shown))
          mangle_type(mangler, word(context.getCanonicalTagType(tag)));
        else
          mangle_decl(mangler, *shown, RawVariant::Complete);
      }
    return occurrence;
  }

  void arguments(llvm::ArrayRef<clang::TemplateArgument> list) {
    raw.is_specialisation = true;
    for (const clang::TemplateArgument &argument : list)
      ArgumentWriter(context, raw.arguments).add_argument(argument);
  }

  // Returns the declaration whose name and attributes the symbol shows.
  const clang::NamedDecl &function(const clang::FunctionDecl &function) {
    raw.has_explicit_object = function.hasCXXExplicitFunctionObjectParameter();
    raw.has_expression = function.getTrailingRequiresClause() ||
                         function.isMemberLikeConstrainedFriend() ||
                         function.hasAttr<clang::EnableIfAttr>() ||
                         llvm::any_of(function.parameters(), [](const clang::Decl *parameter) {
                           return parameter->hasAttr<clang::PassObjectSizeAttr>();
                         });
    const clang::FunctionTemplateDecl *primary = function.getPrimaryTemplate();
    if (!primary)
      return function;
    auto &written = *primary->getTemplatedDecl()->getType()->castAs<clang::FunctionProtoType>();
    raw.written_type = signature(written.getReturnType(), written);

    auto list = function.getTemplateSpecializationArgs()->asArray();
    auto *owner = llvm::dyn_cast<clang::CXXRecordDecl>(function.getDeclContext());
    if (owner && owner->isGenericLambda()) {
      arguments(list);
    } else {
      const clang::TemplateParameterList &parameters = *primary->getTemplateParameters();
      raw.is_specialisation = true;
      raw.has_expression |= parameters.getRequiresClause() != nullptr;
      for (auto [argument, parameter] : llvm::zip(list, parameters))
        ArgumentWriter(context, raw.arguments).add_overloadable(argument, *parameter);
    }
    return *primary->getTemplatedDecl();
  }

  // The same for any entity: for a specialisation it is the template's.
  const clang::NamedDecl &specialisation(const clang::NamedDecl &decl) {
    if (auto *as_function = llvm::dyn_cast<clang::FunctionDecl>(&decl))
      return function(*as_function);
    const clang::TemplateDecl *primary = llvm::dyn_cast<clang::TemplateDecl>(&decl);
    if (auto *record = llvm::dyn_cast<clang::ClassTemplateSpecializationDecl>(&decl)) {
      arguments(record->getTemplateArgs().asArray());
      primary = record->getSpecializedTemplate();
    } else if (auto *variable = llvm::dyn_cast<clang::VarTemplateSpecializationDecl>(&decl)) {
      arguments(variable->getTemplateArgs().asArray());
      primary = variable->getSpecializedTemplate();
    }
    return primary && primary->getTemplatedDecl() ? *primary->getTemplatedDecl() : decl;
  }

public:
  NameWriter(const Mangler &mangler, RawName &raw)
      : mangler(mangler), context(mangler.context), raw(raw) {}

  void write(const clang::NamedDecl &decl) {
    const clang::NamedDecl &shown = specialisation(decl);
    const clang::DeclContext *parent = scope(decl);
    last_part(shown, parent);
    if (auto *tags = shown.getCanonicalDecl()->getAttr<clang::AbiTagAttr>())
      for (llvm::StringRef tag : tags->tags())
        raw.tags.push_back(rust::String::lossy(tag.data(), tag.size()));
    bool is_numbered = raw.kind != RawNameKind::Identifier && raw.kind != RawNameKind::Bindings;
    if (parent && parent->isFunctionOrMethod() && !is_numbered &&
        llvm::isa<clang::TagDecl, clang::VarDecl>(decl))
      raw.occurrence = local_occurrence(decl, parent);
  }
};

inline RawName describe_name(const Mangler &mangler, const clang::Decl &decl) {
  RawName raw{};
  if (auto *named = llvm::dyn_cast<clang::NamedDecl>(&decl))
    NameWriter(mangler, raw).write(*named);
  return raw;
}

} // namespace cxxlift
