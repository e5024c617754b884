#include "simulate/hive_schema.h"

#include <arrow/type.h>

#include <initializer_list>

namespace mwhist::simulate {
namespace {

using Type = std::shared_ptr<arrow::DataType>;

// Fields of one type.
struct Fields {
  Type type;
  std::vector<std::string> names;
};

Type Struct(std::initializer_list<Fields> groups) {
  arrow::FieldVector fields;
  for (const Fields& group : groups) {
    for (const std::string& name : group.names) fields.push_back(arrow::field(name, group.type));
  }
  return arrow::struct_(fields);
}

Type EventType(model::Stream stream) {
  const Type& text = arrow::utf8();
  const Type& number = arrow::int64();
  const Type& flag = arrow::boolean();
  const Type texts = arrow::list(text);
  const Type meta = Struct({{text, {"stream", "uri", "id", "domain", "request_id", "dt", "topic"}},
                            {number, {"partition"}}});
  const Type user =
      Struct({{text, {"user_text", "wiki_id", "first_edit_dt", "registration_dt"}},
              {texts, {"groups"}},
              {flag, {"is_temp", "is_bot", "is_system"}},
              {number, {"user_id", "edit_count", "user_central_id", "edit_global_count"}}});

  if (stream == model::Stream::kUserChange) {
    return Struct({{text, {"$schema", "changelog_kind", "user_change_kind", "dt", "wiki_id"}},
                   {meta, {"meta"}},
                   {user, {"user", "performer"}},
                   {flag, {"is_autocreate"}},
                   {Struct({{user, {"user"}}}), {"prior_state"}}});
  }
  if (stream == model::Stream::kPageChange) {
    const Type page = Struct({{number, {"page_id", "namespace_id"}},
                              {text, {"page_title"}},
                              {flag, {"is_redirect", "namespace_is_content"}}});
    const Type slot =
        Struct({{text, {"slot_role", "content_model", "content_sha1", "content_format"}},
                {number, {"content_size", "origin_rev_id"}}});
    const Type revision = Struct(
        {{number, {"rev_id", "rev_size", "rev_parent_id"}},
         {text, {"rev_dt", "rev_sha1", "comment"}},
         {flag, {"is_minor_edit", "is_content_visible", "is_editor_visible", "is_comment_visible"}},
         {user, {"editor"}},
         {Struct({{slot, {"main"}}}), {"content_slots"}}});
    return Struct({{text, {"$schema", "changelog_kind", "page_change_kind", "dt", "wiki_id"}},
                   {meta, {"meta"}},
                   {page, {"page"}},
                   {user, {"performer"}},
                   {revision, {"revision"}},
                   {Struct({{page, {"page"}}, {revision, {"revision"}}}), {"prior_state"}}});
  }
  const Type performer = Struct({{text, {"user_text", "user_registration_dt"}},
                                 {texts, {"user_groups"}},
                                 {flag, {"user_is_bot"}},
                                 {number, {"user_id", "user_edit_count"}}});
  const Type parts = Struct({{flag, {"text", "user", "comment"}}});
  const bool is_tags = stream == model::Stream::kTags;
  const Fields change{is_tags ? texts : parts, {is_tags ? "tags" : "visibility"}};
  return Struct({{text,
                  {"$schema", "database", "page_title", "rev_timestamp", "rev_sha1",
                   "rev_content_model", "rev_content_format", "comment", "parsedcomment"}},
                 {meta, {"meta"}},
                 {number, {"page_id", "page_namespace", "rev_id", "rev_len", "rev_parent_id"}},
                 {flag, {"rev_minor_edit", "page_is_redirect"}},
                 {performer, {"performer"}},
                 change,
                 {Struct({change}), {"prior_state"}}});
}

}  // namespace

std::shared_ptr<arrow::Schema> EventSchema(model::Stream stream) {
  return arrow::schema(EventType(stream)->fields());
}

}  // namespace mwhist::simulate
