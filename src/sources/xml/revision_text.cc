#include "sources/xml/revision_text.h"

#include <fmt/ranges.h>
#include <openssl/evp.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"
#include "sources/baseline/projection.h"
#include "sources/sha1.h"

namespace mwhist::sources::xml {
namespace {

constexpr std::size_t kHashDigits = 31;

// Empty for none. The API, and so WikiTeam, gives zeros for a hash that was never worked out.
std::string HashIn(std::string_view text) {
  if (text.find_first_not_of('0') == std::string_view::npos) return {};
  // Counted, as a branch on whether each is a letter could not be foreseen.
  const auto count = [&](char least, char most) {
    return std::ranges::count_if(
        text, [&](char c) { return static_cast<unsigned char>(c - least) <= most - least; });
  };
  if (text.size() <= kHashDigits && count('0', '9') + count('a', 'z') == std::ssize(text)) {
    std::string hash(kHashDigits, '0');
    text.copy(hash.data() + kHashDigits - text.size(), text.size());
    return hash;
  }
  if (std::optional<std::string> hash = Sha1InBase36(text)) return *std::move(hash);
  throw BadInput("{} is not a SHA-1 hash in base 36 or 16; mend it, or fetch the file again",
                 Excerpt(text));
}

void RequireDigest(int status) {
  if (status != 1) throw Failure("OpenSSL cannot work out a SHA-1 hash");
}

}  // namespace

RevisionText::RevisionText() : digest_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  RequireDigest(EVP_DigestInit_ex2(digest_.get(), EVP_sha1(), nullptr));
}

bool RevisionText::StartSlot(Attributes attributes) {
  slot_ = {.is_stub = attributes.Find("id") || attributes.Find("location")};
  whole_.is_hidden = whole_.is_hidden || attributes.Find("deleted");
  const std::string_view bytes = attributes.Find("bytes").value_or("");
  if (bytes == "-1") {
    slot_.is_stub = true;  // Wikimedia's content exports write that where they have no text.
  } else if (!bytes.empty()) {
    slot_.stated_bytes = ParseNumber<std::int32_t>(bytes);
    if (slot_.stated_bytes < 0) {
      throw BadInput("bytes={} is not a size; mend it, or fetch the file again", Excerpt(bytes));
    }
  }
  if (whole_.is_hidden) return false;
  slot_.hash = HashIn(attributes.Find("sha1").value_or(""));
  return !slot_.stated_bytes || slot_.hash.empty();
}

void RevisionText::Add(std::string_view piece) {
  slot_.bytes += std::ssize(piece);
  if (slot_.hash.empty())
    RequireDigest(EVP_DigestUpdate(digest_.get(), piece.data(), piece.size()));
}

std::string RevisionText::TakeDigest() {
  std::array<unsigned char, 20> digest{};
  RequireDigest(EVP_DigestFinal_ex(digest_.get(), digest.data(), nullptr));
  RequireDigest(EVP_DigestInit_ex2(digest_.get(), nullptr, nullptr));
  return Sha1InBase36(fmt::format("{:02x}", fmt::join(digest, ""))).value();
}

void RevisionText::EndSlot() {
  const bool has_text = slot_.bytes > 0 || slot_.stated_bytes.value_or(slot_.is_stub ? 1 : 0) == 0;
  if (has_text && slot_.hash.empty()) slot_.hash = TakeDigest();
  if (has_text && !slot_.stated_bytes) slot_.stated_bytes = slot_.bytes;
  whole_.bytes = whole_.bytes && slot_.stated_bytes
                     ? std::optional(*whole_.bytes + *slot_.stated_bytes)
                     : std::nullopt;
  if (++whole_.slots == 1 || slot_.hash.empty()) {
    whole_.hash = std::move(slot_.hash);
  } else if (!whole_.hash.empty()) {
    // MediaWiki hashes the hash so far together with the next slot's.
    const std::string both = whole_.hash + slot_.hash;
    RequireDigest(EVP_DigestUpdate(digest_.get(), both.data(), both.size()));
    whole_.hash = TakeDigest();
  }
}

void RevisionText::StateHash(std::string_view hash) {
  if (!whole_.is_hidden) whole_.stated_hash = HashIn(hash);
}

void RevisionText::Finish(model::RevisionRecord& revision) {
  revision.hidden.text = whole_.is_hidden;
  if (!whole_.is_hidden) {
    if (whole_.slots > 0) revision.bytes = whole_.bytes;
    revision.sha1 = std::move(whole_.stated_hash.empty() ? whole_.hash : whole_.stated_hash);
  }
  whole_ = {};
}

}  // namespace mwhist::sources::xml
