// Flattens the trees in a name into one list, in prefix order. `Form` in src/naming/raw.rs says
// what follows each part. The files beside this one define the writer.
#pragma once

#include "../words.h"

#include "clang/AST/DeclTemplate.h"
#include "clang/AST/ExprCXX.h"
#include "clang/AST/ExprConcepts.h"
#include "llvm/ADT/SmallString.h"

namespace cxxlift {

// Whether a name must show the type of an address, which the parameter does not imply.
enum class Typing { Implied, Exact };

class PartWriter {
  using Arguments = llvm::ArrayRef<clang::TemplateArgument>;
  using Written = std::optional<llvm::ArrayRef<clang::TemplateArgumentLoc>>;
  clang::ASTContext &context;
  rust::Vec<RawPart> &out;
  View view;

public:
  PartWriter(clang::ASTContext &context, rust::Vec<RawPart> &out, View view = View::Clang)
      : context(context), out(out), view(view) {}

  // The result is valid until the next part is added.
  RawPart &add(Form form, clang::QualType type = {}, const clang::Decl *decl = nullptr) {
    out.push_back({form, false, word(type), decl, nullptr, 0, 0, 0});
    return out.back();
  }

  RawPart &add_text(Form form, llvm::StringRef text) {
    RawPart &part = add(form);
    part.text = text.bytes_begin();
    part.length = text.size();
    return part;
  }

  RawPart &add_place(Form form, unsigned depth, unsigned position, clang::QualType type = {}) {
    RawPart &part = add(form, type);
    part.high_bits = depth;
    part.low_bits = position;
    return part;
  }

  void add_number(Form form, clang::QualType type, const llvm::APSInt &number) {
    RawPart &part = add(form, type);
    if (split(number, part.low_bits, part.high_bits))
      return;
    llvm::SmallString<80> digits;
    number.toString(digits);
    part.form = Form::WideInteger;
    part.text = context.backupStr(digits).bytes_begin();
    part.length = digits.size();
  }

  // arguments.h
  void argument(const clang::TemplateArgument &argument, Typing typing);
  void arguments(Arguments list, const clang::TemplateDecl *of);
  void overloadable_arguments(Arguments list, const clang::TemplateParameterList &parameters);
  void written_arguments(Written list);
  void template_name(clang::TemplateName name);
  void parameter(const clang::NamedDecl &parameter);
  void type_constraint(const clang::TypeConstraint &constraint);

  // values.h
  void value(clang::QualType type, const clang::APValue &value, Typing typing);
  void declaration(const clang::ValueDecl &decl, clang::QualType parameter, Typing typing);
  void address(clang::QualType type, const clang::APValue &value, Typing typing);
  void member_address(clang::QualType type, const clang::APValue &value, Typing typing);

  // expressions.h
  void expression(const clang::Expr *expr, clang::QualType converted_to = {});
  template <class Range> void expressions(Range &&list) {
    for (const clang::Expr *expr : list)
      expression(expr);
    add(Form::End);
  }
  bool literal(const clang::Expr &expr);
  bool operation(const clang::Expr &expr);
  bool construction(const clang::Expr &expr);
  bool query(const clang::Expr &expr, clang::QualType converted_to);
  void elements(const clang::InitListExpr &list);
  void substituted(const clang::SubstNonTypeTemplateParmExpr &expr, clang::QualType converted_to);
  void new_expression(const clang::CXXNewExpr &expr);
  void requirement(const clang::concepts::Requirement &requirement);

  // references.h
  bool reference(const clang::Expr &expr);
  void declared(const clang::DeclRefExpr &name);
  void pack(const clang::NamedDecl &pack);
  void object(const clang::Expr *base, bool is_arrow);
  void id(clang::DeclarationName name, clang::NestedNameSpecifier qualifier, Written arguments,
          clang::QualType owner = {});
  void qualifier(clang::NestedNameSpecifier qualifier, clang::QualType type);
  void levels(clang::NestedNameSpecifier qualifier);
  void level(clang::QualType type);
  void named_level(const clang::NamedDecl &decl);
  void destructor(clang::QualType destroyed);

  // gcc_view.h
  void sugared_arguments(const clang::TemplateSpecializationType &type);

  // dependent.h
  void member_type(clang::NestedNameSpecifier qualifier, llvm::StringRef name,
                   clang::ElaboratedTypeKeyword keyword);
  void type(clang::QualType type);
  void specialisation(const clang::TemplateSpecializationType &type);
  void function_type(const clang::FunctionProtoType &type);
};

} // namespace cxxlift
