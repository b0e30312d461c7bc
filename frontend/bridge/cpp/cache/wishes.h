// Instantiations that involve nothing but system headers, such as `std::vector<int>::reserve`.
//
// A compilation lists those that it had to make, so that the library can make them ahead of the
// next. The list is of nodes, each some numbers that refer to earlier nodes. A wish that means
// something else by then costs time, but changes no result.
#pragma once

#include "patterns.h"

#include "clang/Sema/Sema.h"
#include "clang/Sema/Template.h"
#include "llvm/ADT/SmallVectorExtras.h"

namespace cxxlift {

enum class WishNode : uint32_t {
  // A declaration: by its parent and name, by its class and place in that, or by template
  // arguments.
  Global,
  Named,
  Member,
  Instance,
  // A type, or another template argument.
  Builtin,
  Tag,
  Qualified,
  Pointer,
  LValueReference,
  RValueReference,
  Array,
  Signature,
  Integer,
  Template,
  Pack,
  // A function or a class that is to be instantiated.
  Wish,
};

// Tells a function template from its overloads.
inline uint32_t offset_of_definition(const clang::NamedDecl &decl) {
  const clang::FunctionDecl *function = decl.getAsFunction();
  function = function ? function->getDefinition() : nullptr;
  const clang::SourceManager &sources = decl.getASTContext().getSourceManager();
  return function ? sources.getDecomposedExpansionLoc(function->getLocation()).second : 0;
}

inline auto written_members(const clang::DeclContext &record) {
  return llvm::make_filter_range(record.decls(),
                                 [](auto *member) { return !member->isImplicit(); });
}

class WishWriter {
  using Id = uint32_t;
  using Operands = llvm::SmallVector<uint32_t, 8>;
  // What cannot be described, and whatever refers to it.
  static constexpr Id none = ~0u;

  const clang::SourceManager &sources;
  llvm::DenseMap<const void *, Id> known;
  Id count = 0;

  Id write(WishNode kind, llvm::ArrayRef<Id> nodes, llvm::ArrayRef<uint32_t> numbers = {}) {
    if (llvm::is_contained(nodes, none))
      return none;
    words.insert(words.end(), {uint32_t(kind), uint32_t(nodes.size()), uint32_t(numbers.size())});
    llvm::append_range(words, nodes);
    llvm::append_range(words, numbers);
    return count++;
  }

  template <class Make> Id once(const void *key, Make make) {
    if (auto found = known.find(key); found != known.end())
      return found->second;
    Id id = make();
    return known[key] = id;
  }

  Id list(WishNode kind, Operands nodes, llvm::ArrayRef<clang::TemplateArgument> arguments) {
    for (const clang::TemplateArgument &each : arguments)
      if (nodes.emplace_back(argument(each)) == none)
        break;
    return write(kind, nodes);
  }

  Id argument(const clang::TemplateArgument &it) {
    using Argument = clang::TemplateArgument;
    if (it.getKind() == Argument::Type)
      return type(it.getAsType().getCanonicalType());
    if (it.getKind() == Argument::Pack)
      return list(WishNode::Pack, {}, it.pack_elements());
    if (it.getKind() == Argument::Template && it.getAsTemplate().getAsTemplateDecl())
      return write(WishNode::Template, decl(*it.getAsTemplate().getAsTemplateDecl()));
    if (it.getKind() != Argument::Integral || it.getAsIntegral().getBitWidth() > 64)
      return none;
    uint64_t bits = it.getAsIntegral().getZExtValue();
    return write(WishNode::Integer, type(it.getIntegralType().getCanonicalType()),
                 {uint32_t(bits), uint32_t(bits >> 32)});
  }

  Id type(clang::QualType it) {
    return once(it.getAsOpaquePtr(), [&] {
      using namespace clang;
      if (it.hasLocalQualifiers())
        return write(WishNode::Qualified, type(it.getLocalUnqualifiedType()),
                     it.getLocalCVRQualifiers());
      if (auto *builtin = dyn_cast<BuiltinType>(it))
        return write(WishNode::Builtin, {}, builtin->getKind());
      if (const TagDecl *tag = it->getAsTagDecl())
        return write(WishNode::Tag, decl(*tag));
      if (isa<PointerType, ReferenceType>(it))
        return write(isa<PointerType>(it)           ? WishNode::Pointer
                     : isa<LValueReferenceType>(it) ? WishNode::LValueReference
                                                    : WishNode::RValueReference,
                     type(it->getPointeeType()));
      if (auto *array = dyn_cast<ConstantArrayType>(it); array && array->getZExtSize() < none)
        return write(WishNode::Array, type(array->getElementType()),
                     uint32_t(array->getZExtSize()));
      auto *function = dyn_cast<FunctionProtoType>(it);
      if (!function || function->isVariadic() || function->hasExceptionSpec() ||
          !function->getMethodQuals().empty() || function->getRefQualifier() != RQ_None)
        return none;
      Operands parts{type(function->getReturnType())};
      for (QualType parameter : function->getParamTypes())
        parts.push_back(type(parameter));
      return write(WishNode::Signature, parts);
    });
  }

  Id decl(const clang::Decl &any) {
    const clang::Decl *it = any.getCanonicalDecl();
    return once(it, [&] {
      using namespace clang;
      if (isa<TranslationUnitDecl>(it))
        return write(WishNode::Global, {});
      if (!isa<NamespaceDecl>(it) && !sources.isInSystemHeader(it->getLocation()))
        return none;
      if (auto *instance = dyn_cast<ClassTemplateSpecializationDecl>(it))
        return list(WishNode::Instance, {decl(*instance->getSpecializedTemplate())},
                    instance->getTemplateArgs().asArray());
      if (auto *function = dyn_cast<FunctionDecl>(it); function && function->getPrimaryTemplate())
        return list(WishNode::Instance, {decl(*function->getPrimaryTemplate())},
                    function->getTemplateSpecializationArgs()->asArray());
      const DeclContext &scope = *it->getDeclContext()->getRedeclContext();
      Id parent = scope.isFileContext() || scope.isRecord() ? decl(*cast<Decl>(&scope)) : none;
      if (parent == none)
        return none;
      if (scope.isRecord()) {
        auto members = written_members(scope);
        auto found = llvm::find(members, it);
        return found == members.end()
                   ? none
                   : write(WishNode::Member, parent,
                           {uint32_t(std::distance(members.begin(), found)), it->getKind()});
      }
      auto &named = *cast<NamedDecl>(it);
      Operands numbers{offset_of_definition(named),
                       uint32_t(named.getDeclName().getCXXOverloadedOperator())};
      if (named.getIdentifier())
        llvm::append_range(numbers, named.getName());
      else if (numbers[1] == OO_None)
        return none;
      return write(WishNode::Named, parent, numbers);
    });
  }

public:
  std::vector<uint32_t> words;
  size_t wish_count = 0;

  explicit WishWriter(const Unit &unit) : sources(unit.context.getSourceManager()) {
    for (const clang::Decl *made : unit.declarations)
      if (llvm::isa<clang::FunctionDecl>(made) &&
          instantiation_kind(*made) != clang::TSK_ExplicitInstantiationDefinition &&
          is_instantiation(*made))
        wish_count += write(WishNode::Wish, decl(*made)) != none;
    for (const clang::Decl *made : unit.instances)
      if (llvm::cast<clang::ClassTemplateSpecializationDecl>(made)->getSpecializationKind() ==
          clang::TSK_ImplicitInstantiation)
        wish_count += write(WishNode::Wish, decl(*made)) != none;
  }
};

class WishReader {
  // Neither part is set if the node means nothing here.
  struct Meaning {
    clang::Decl *decl = nullptr;
    clang::TemplateArgument argument;

    Meaning() = default;
    Meaning(clang::Decl *decl) : decl(decl) {}
    Meaning(clang::TemplateArgument argument) : argument(argument) {}
    Meaning(clang::QualType type) {
      if (!type.isNull())
        argument = type.getCanonicalType();
    }
  };

  clang::Sema &sema;
  clang::ASTContext &context;
  clang::SourceLocation at;

  clang::QualType builtin(uint32_t kind) const {
    switch (kind) {
#define BUILTIN_TYPE(Id, Singleton)                                                                \
  case clang::BuiltinType::Id:                                                                     \
    return context.Singleton;
#include "clang/AST/BuiltinTypes.def"
    default:
      return {};
    }
  }

  Meaning named(clang::Decl &parent, llvm::ArrayRef<uint32_t> numbers) {
    clang::DeclarationName name =
        numbers[1] != clang::OO_None
            ? context.DeclarationNames.getCXXOperatorName(clang::OverloadedOperatorKind(numbers[1]))
            : &context.Idents.get(std::string(numbers.begin() + 2, numbers.end()));
    for (clang::NamedDecl *found : llvm::cast<clang::DeclContext>(&parent)->lookup(name))
      if (llvm::isa<clang::NamespaceDecl, clang::TagDecl, clang::TemplateDecl>(found) &&
          offset_of_definition(*found) == numbers[0])
        return found;
    return {};
  }

  Meaning member(clang::Decl &parent, uint32_t place, uint32_t kind) {
    auto *record = llvm::dyn_cast<clang::CXXRecordDecl>(&parent);
    if (record && sema.isCompleteType(at, context.getCanonicalTagType(record)))
      for (clang::Decl *found : written_members(*record->getDefinition()))
        if (place-- == 0 && found->getKind() == kind)
          return found;
    return {};
  }

  // Sema takes this for granted, but other macros may have given the name another template.
  static bool is_of_its_kind(const clang::TemplateArgument &argument,
                             const clang::NamedDecl *parameter) {
    using Argument = clang::TemplateArgument;
    Argument::ArgKind kind = llvm::isa<clang::TemplateTypeParmDecl>(parameter) ? Argument::Type
                             : llvm::isa<clang::NonTypeTemplateParmDecl>(parameter)
                                 ? Argument::Integral
                                 : Argument::Template;
    auto fits = [&](const Argument &it) { return it.getKind() == kind; };
    return parameter->isParameterPack() ? argument.getKind() == Argument::Pack &&
                                              llvm::all_of(argument.pack_elements(), fits)
                                        : fits(argument);
  }

  Meaning instance(clang::Decl &pattern, llvm::ArrayRef<clang::TemplateArgument> arguments) {
    if (auto *function = llvm::dyn_cast<clang::FunctionTemplateDecl>(&pattern))
      return !llvm::equal(arguments, *function->getTemplateParameters(), is_of_its_kind)
                 ? Meaning()
                 : sema.InstantiateFunctionDeclaration(
                       function, clang::TemplateArgumentList::CreateCopy(context, arguments), at);
    auto *record = llvm::dyn_cast<clang::ClassTemplateDecl>(&pattern);
    if (!record)
      return {};
    clang::TemplateArgumentListInfo written(at, at);
    for (const clang::TemplateArgument &argument : arguments)
      for (auto &each : argument.getKind() == clang::TemplateArgument::Pack
                            ? argument.pack_elements()
                            : llvm::ArrayRef(argument))
        written.addArgument(sema.getTrivialTemplateArgumentLoc(each, {}, at));
    clang::QualType type =
        sema.CheckTemplateIdType(clang::ElaboratedTypeKeyword::None, clang::TemplateName(record),
                                 at, written, nullptr, false);
    return type.isNull() ? nullptr : type->getAsTagDecl();
  }

  Meaning read(WishNode kind, clang::Decl *first, llvm::ArrayRef<clang::TemplateArgument> parts,
               llvm::ArrayRef<uint32_t> numbers) {
    auto inner = [&] { return parts[0].getAsType(); };
    switch (kind) {
    case WishNode::Global:
      return context.getTranslationUnitDecl();
    case WishNode::Named:
      return llvm::isa<clang::DeclContext>(first) ? named(*first, numbers) : Meaning();
    case WishNode::Member:
      return member(*first, numbers[0], numbers[1]);
    case WishNode::Instance:
      return instance(*first, parts);
    case WishNode::Builtin:
      return builtin(numbers[0]);
    case WishNode::Tag:
      return llvm::isa<clang::TagDecl>(first)
                 ? clang::QualType(context.getCanonicalTagType(llvm::cast<clang::TagDecl>(first)))
                 : clang::QualType();
    case WishNode::Qualified:
      return inner().withCVRQualifiers(numbers[0]);
    case WishNode::Pointer:
      return context.getPointerType(inner());
    case WishNode::LValueReference:
      return context.getLValueReferenceType(inner());
    case WishNode::RValueReference:
      return context.getRValueReferenceType(inner());
    case WishNode::Array:
      return context.getConstantArrayType(inner(), llvm::APInt(64, numbers[0]), nullptr,
                                          clang::ArraySizeModifier::Normal, 0);
    case WishNode::Signature:
      return context.getFunctionType(
          inner(), llvm::map_to_vector(parts.drop_front(), [](auto &it) { return it.getAsType(); }),
          {});
    case WishNode::Integer:
      return clang::TemplateArgument(
          context, context.MakeIntValue(uint64_t(numbers[1]) << 32 | numbers[0], inner()), inner());
    case WishNode::Template:
      return llvm::isa<clang::TemplateDecl>(first)
                 ? context.getCanonicalTemplateArgument(
                       clang::TemplateName(llvm::cast<clang::TemplateDecl>(first)))
                 : clang::TemplateArgument();
    case WishNode::Pack:
      return clang::TemplateArgument::CreatePackCopy(context, parts);
    case WishNode::Wish:
      if (auto *function = llvm::dyn_cast<clang::FunctionDecl>(first))
        sema.MarkFunctionReferenced(at, function);
      else if (auto *record = llvm::dyn_cast<clang::TagDecl>(first))
        sema.isCompleteType(at, context.getCanonicalTagType(record));
      return {};
    }
    return {};
  }

public:
  WishReader(clang::Sema &sema, clang::SourceLocation at)
      : sema(sema), context(sema.Context), at(at) {}

  // Asks Sema for the instantiations of a list that `WishWriter` made.
  void request(llvm::ArrayRef<uint32_t> words) {
    std::vector<Meaning> meanings;
    while (!words.empty()) {
      auto nodes = words.slice(3, words[1]), numbers = words.slice(3 + words[1], words[2]);
      clang::Decl *first = nullptr;
      llvm::SmallVector<clang::TemplateArgument, 8> parts;
      for (uint32_t node : nodes)
        if (meanings[node].decl)
          first = meanings[node].decl;
        else if (!meanings[node].argument.isNull())
          parts.push_back(meanings[node].argument);
      bool is_whole = parts.size() + (first != nullptr) == nodes.size();
      meanings.push_back(is_whole ? read(WishNode(words[0]), first, parts, numbers) : Meaning());
      words = words.drop_front(3 + nodes.size() + numbers.size());
    }
  }
};

} // namespace cxxlift
