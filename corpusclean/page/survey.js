// Searches the examples that the survey's page has.
/* global $, count, markMatches, queryOf */

function showFound() {
  const query = queryOf($("search").value);
  const pairs = [...document.querySelectorAll(".pair")];
  for (const pair of pairs) {
    const isAtLine = Number(pair.dataset.line) === query.line;
    pair.querySelector(".facts b").classList.toggle("match", isAtLine);
    pair.hidden = !markMatches(pair, query) && !isAtLine && Boolean(query.text);
  }
  for (const group of document.querySelectorAll(".finding, .corpus")) {
    group.hidden = Boolean(query.text) && !group.querySelector(".pair:not([hidden])");
  }
  const found = pairs.filter((pair) => !pair.hidden).length;
  $("found-count").textContent = query.text && `${count(found)} of ${count(pairs.length)} examples`;
}

if (document.querySelector(".pair")) {
  $("search").oninput = showFound;
  document.querySelector(".filters").hidden = false;
  // A corpus that the search has hidden could not be gone to.
  $("corpora").onclick = ({ target }) => {
    if (!target.closest("a")) return;
    $("search").value = "";
    showFound();
  };
}
