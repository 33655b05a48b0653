#include "oracles/mirrors/schedule/index.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <optional>

namespace isokern::mirror {
namespace {

using Kind = Atom::Kind;

int64_t floor_divide(int64_t a, int64_t divisor) { return a / divisor - (a % divisor < 0 ? 1 : 0); }

Index make_atom(Atom atom) {
  if (atom.size <= 1) return {};
  switch (atom.kind) {
    case Kind::variable: atom.key = fmt::format("v{}", atom.id); break;
    case Kind::computed: atom.key = fmt::format("c{}:{}", atom.id, atom.size); break;
    case Kind::quotient: atom.key = fmt::format("({})/{}", atom.of.key(), atom.by); break;
    case Kind::remainder: atom.key = fmt::format("({})%{}", atom.of.key(), atom.by); break;
    case Kind::trusted: atom.key = fmt::format("({})<{}", atom.of.key(), atom.size); break;
  }
  return {0, {{std::make_shared<const Atom>(std::move(atom))}}};
}

/// `whole * divisor + rest`, where the least value of the rest is from 0 to below the divisor.
struct Division {
  Index whole;
  Index rest;
};

Division take_multiples(const Index& index, int64_t divisor) {
  Division division{.rest = {index.constant}};
  for (const auto& [atom, factor] : index.terms) {
    if (factor % divisor == 0) {
      division.whole.terms.push_back({atom, factor / divisor});
    } else {
      division.rest.terms.push_back({atom, factor});
    }
  }
  division.whole.constant = floor_divide(division.rest.least(), divisor);
  division.rest.constant -= division.whole.constant * divisor;
  return division;
}

/// A factor of the divisor below which the index never carries: 8 for `(8 a + b) / 24` if b < 8.
std::optional<int64_t> factor_without_carry(const Index& index, int64_t divisor) {
  for (const Term& term : index.terms) {
    const int64_t factor = std::gcd(term.factor, divisor);
    if (factor > 1 && take_multiples(index, factor).rest.greatest() < factor) return factor;
  }
  return std::nullopt;
}

int complexity(const Index& index) {
  int atoms = 0;
  for_each_atom(index, [&](const Atom&) { ++atoms; });
  return atoms;
}

/// The index with `low`, a remainder, joined to the digits above it, if that makes it simpler.
std::optional<Index> joined_to_higher_digits(const Index& index, const Term& low) {
  const Index& number = low.atom->of;
  const int64_t base = low.atom->by;
  const Index above = number / base;
  const auto replacing = [&](const Index& high, const Index& both) -> std::optional<Index> {
    Index joined = index - Index{0, {low}} + (both - high * base) * low.factor;
    return complexity(joined) < complexity(index) ? std::optional(std::move(joined)) : std::nullopt;
  };
  if (auto joined = replacing(above, number)) return joined;
  for (const auto& [atom, factor] : index.terms) {
    if (atom->kind != Kind::remainder || factor != low.factor * base) continue;
    if (auto joined = replacing(above % atom->by, number % (base * atom->by))) return joined;
  }
  return std::nullopt;
}

}  // namespace

int64_t Index::least() const {
  int64_t least = constant;
  for (const auto& [atom, factor] : terms) least += std::min<int64_t>(factor, 0) * (atom->size - 1);
  return least;
}

int64_t Index::greatest() const {
  int64_t greatest = constant;
  for (const auto& [atom, factor] : terms) greatest += std::max<int64_t>(factor, 0) * (atom->size - 1);
  return greatest;
}

const Atom* Index::as_atom() const {
  return constant == 0 && terms.size() == 1 && terms[0].factor == 1 ? terms[0].atom.get() : nullptr;
}

std::string Index::key() const {
  std::string text = std::to_string(constant);
  for (const auto& [atom, factor] : terms) text += '+' + std::to_string(factor) + atom->key;
  return text;
}

Index variable(int id, int64_t size) { return make_atom({Kind::variable, size, id}); }
Index computed(int id, int64_t size) { return make_atom({Kind::computed, size, id}); }

Index trusted(const Index& index, int64_t size) {
  if (index.is_constant() || (index.least() >= 0 && index.greatest() < size)) return index;
  return make_atom({.kind = Kind::trusted, .size = size, .of = index});
}

Index operator+(const Index& a, const Index& b) {
  Index sum{a.constant + b.constant, a.terms};
  for (const Term& term : b.terms) {
    const auto place = std::ranges::lower_bound(
        sum.terms, term.atom->key, {}, [](const Term& own) -> const std::string& { return own.atom->key; });
    if (place == sum.terms.end() || place->atom->key != term.atom->key) {
      sum.terms.insert(place, term);
      continue;
    }
    place->factor += term.factor;
    if (place->factor == 0) sum.terms.erase(place);
  }
  return sum;
}

Index operator+(Index a, int64_t b) {
  a.constant += b;
  return a;
}

Index operator*(Index a, int64_t factor) {
  if (factor == 0) return {};
  a.constant *= factor;
  for (Term& term : a.terms) term.factor *= factor;
  return a;
}

Index operator-(const Index& a, const Index& b) { return a + b * -1; }

Index operator/(const Index& a, int64_t divisor) {
  const auto [whole, rest] = take_multiples(a, divisor);
  if (rest.greatest() < divisor) return whole;
  if (const auto factor = factor_without_carry(rest, divisor))
    return whole + take_multiples(rest, *factor).whole / (divisor / *factor);
  if (const Atom* atom = rest.as_atom()) {
    if (atom->kind == Kind::quotient) return whole + atom->of / (atom->by * divisor);
    if (atom->kind == Kind::remainder && atom->by % divisor == 0)
      return whole + atom->of / divisor % (atom->by / divisor);
  }
  return whole +
         make_atom(
             {.kind = Kind::quotient, .size = rest.greatest() / divisor + 1, .of = rest, .by = divisor});
}

Index operator%(const Index& a, int64_t divisor) {
  const Index rest = take_multiples(a, divisor).rest;
  if (rest.greatest() < divisor) return rest;
  if (const auto factor = factor_without_carry(rest, divisor)) {
    const auto [above, below] = take_multiples(rest, *factor);
    return above % (divisor / *factor) * *factor + below;
  }
  const Atom* atom = rest.as_atom();
  if (atom && atom->kind == Kind::remainder && atom->by % divisor == 0) return atom->of % divisor;
  return make_atom({.kind = Kind::remainder, .size = divisor, .of = rest, .by = divisor});
}

Index recombined(Index index) {
  for (size_t i = 0; i < index.terms.size();) {
    const Term& term = index.terms[i++];
    if (term.atom->kind != Kind::remainder) continue;
    if (std::optional<Index> simpler = joined_to_higher_digits(index, term)) {
      index = std::move(*simpler);
      i = 0;
    }
  }
  return index;
}

Index written_out(const Index& index) {
  Index sum{index.constant};
  for (const Term& term : index.terms) {
    const bool is_trusted = term.atom->kind == Kind::trusted;
    sum = sum + (is_trusted ? written_out(term.atom->of) * term.factor : Index{0, {term}});
  }
  return recombined(std::move(sum));
}

Index substitute(const Index& index, const std::function<Index(const Atom& variable)>& replacement) {
  const auto replaced = [&](const std::shared_ptr<const Atom>& atom) -> Index {
    switch (atom->kind) {
      case Kind::variable: return replacement(*atom);
      case Kind::quotient: return substitute(atom->of, replacement) / atom->by;
      case Kind::remainder: return substitute(atom->of, replacement) % atom->by;
      case Kind::trusted: return trusted(substitute(atom->of, replacement), atom->size);
      default: return {0, {{atom}}};
    }
  };
  Index sum{index.constant};
  for (const auto& [atom, factor] : index.terms) sum = sum + replaced(atom) * factor;
  return recombined(std::move(sum));
}

void for_each_atom(const Index& index, const std::function<void(const Atom&)>& visit) {
  for (const Term& term : index.terms) {
    visit(*term.atom);
    for_each_atom(term.atom->of, visit);
  }
}

int64_t value_at(const Index& index, std::span<const int64_t> variables) {
  const auto atom_value = [&](const Atom& atom) -> int64_t {
    const int64_t of = value_at(atom.of, variables);
    switch (atom.kind) {
      case Kind::variable: return atom.id >= 0 && atom.id < std::ssize(variables) ? variables[atom.id] : 0;
      case Kind::quotient: return floor_divide(of, atom.by);
      case Kind::remainder: return of - floor_divide(of, atom.by) * atom.by;
      default: return of;
    }
  };
  int64_t value = index.constant;
  for (const auto& [atom, factor] : index.terms) value += factor * atom_value(*atom);
  return value;
}

int64_t stride_along(const Index& index, int variable_id) {
  std::vector<int64_t> variables(variable_id + 1);
  variables.back() = 1;
  return value_at(index, variables) - value_at(index, {});
}

std::string key_of(const Guard& guard) {
  std::string text;
  for (const auto& [index, at_least, bound] : guard)
    text += fmt::format("&{}{}{}", index.key(), at_least ? '>' : '<', bound);
  return text;
}

}  // namespace isokern::mirror
