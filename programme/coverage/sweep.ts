/** Thousands of networks meet thousands of pentests, so nothing here compares each with each. */
import { compare } from "../../provider/common/text";
import { type AddressSet, compareSpans, type Span } from "../../provider/model/scope/addresses";

export interface OwnedSpan<Owner> extends Span {
  owner: Owner;
}

/** Gives each address to the first owner in the list that has it. The result is sorted, and has no overlaps. */
export function firstOwners<Owner extends { addresses: AddressSet }>(
  owners: readonly Owner[],
): OwnedSpan<Owner>[] {
  const edges = owners.flatMap(({ addresses }) => addresses.flatMap(({ first, last }) => [first, last + 1n]));
  // A piece reaches from one edge to the next. One that is taken points to a later piece.
  const pieces = new Map<bigint, Piece>();
  let following: Piece | undefined;
  for (const first of [...new Set(edges)].sort((a, b) => compare(b, a))) {
    following = { first, following };
    pieces.set(first, following);
  }
  const owned: OwnedSpan<Owner>[] = [];
  for (const owner of owners) {
    for (const span of owner.addresses) {
      let piece = firstFree(pieces.get(span.first));
      while (piece?.following && piece.first <= span.last) {
        owned.push({ first: piece.first, last: piece.following.first - 1n, owner });
        piece.skipTo = piece.following;
        piece = firstFree(piece);
      }
    }
  }
  return owned.sort(compareSpans);
}

interface Piece {
  first: bigint;
  following?: Piece;
  skipTo?: Piece;
}

/** It shortens the path as it goes, so that a scope which was tested every week is not walked every time. */
function firstFree(start: Piece | undefined): Piece | undefined {
  let piece = start;
  while (piece?.skipTo) {
    piece.skipTo = piece.skipTo.skipTo ?? piece.skipTo;
    piece = piece.skipTo;
  }
  return piece;
}

/** Each span of each set, with its set's owner. */
export function spansOf<Owner extends { addresses: AddressSet }>(
  owners: Iterable<Owner>,
): OwnedSpan<Owner>[] {
  return [...owners].flatMap((owner) => owner.addresses.map((span) => ({ ...span, owner })));
}

/** Each of `spans`, with those of `others` that share an address with it, in the order of their addresses. */
export function* overlapsOf<A extends Span, B extends Span>(
  spans: readonly A[],
  others: readonly B[],
): Generator<[A, B[]]> {
  const sorted = others.toSorted(compareSpans);
  let open: B[] = [];
  let next = 0;
  for (const span of spans.toSorted(compareSpans)) {
    for (let other = sorted[next]; other && other.first < span.first; other = sorted[++next])
      open.push(other);
    open = open.filter(({ last }) => last >= span.first);
    const found = [...open];
    for (let at = next, other = sorted[at]; other && other.first <= span.last; other = sorted[++at])
      found.push(other);
    yield [span, found];
  }
}

/** For each owner, those of `others` that share an address with it. One that meets two of its spans comes twice. */
export function overlapsByOwner<Owner extends { addresses: AddressSet }, B extends Span>(
  owners: readonly Owner[],
  others: readonly B[],
): Map<Owner, B[]> {
  const overlaps = new Map(owners.map((owner): [Owner, B[]] => [owner, []]));
  for (const [{ owner }, found] of overlapsOf(spansOf(owners), others))
    for (const other of found) overlaps.get(owner)?.push(other);
  return overlaps;
}
