#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "model/rebuild/records.h"
#include "sources/xml/xml_parser.h"

struct evp_md_ctx_st;

namespace mwhist::sources::xml {

// Works out a revision's size and hash from its <text> elements, one for each slot. It goes by what
// they state, and else measures the text, which it does not hold.
class RevisionText {
 public:
  RevisionText();

  // Returns whether it needs the text.
  bool StartSlot(Attributes attributes);
  void Add(std::string_view piece);
  void EndSlot();
  // The revision's own <sha1>.
  void StateHash(std::string_view hash);

  // Fills in the size, the hash and whether they are hidden, and is ready for the next revision.
  void Finish(model::RevisionRecord& revision);

 private:
  std::string TakeDigest();

  struct Slot {
    std::optional<std::int64_t> stated_bytes;
    std::string hash;
    bool is_stub = false;
    std::int64_t bytes = 0;
  };
  struct Whole {
    int slots = 0;
    std::optional<std::int64_t> bytes = 0;
    std::string hash;  // Of the slots so far. Empty if that of any is unknown.
    std::string stated_hash;
    bool is_hidden = false;
  };

  std::shared_ptr<evp_md_ctx_st> digest_;
  Slot slot_;
  Whole whole_;
};

}  // namespace mwhist::sources::xml
