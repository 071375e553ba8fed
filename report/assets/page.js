// Draws the page's charts, and lets one picker choose the series that all of them show.
const page = JSON.parse(document.getElementById("data").textContent);
const charts = [...document.querySelectorAll(".chart")].map((host, i) => new Chart(host, page.charts[i], page.groups ?? []));

const picker = document.getElementById("series");
if (picker) {
  page.groups.forEach((name, i) => picker.add(new Option(name, i)));
  picker.onchange = () => {
    const group = Number(picker.value);
    charts.forEach((chart) => chart.pick(group));
    document.querySelectorAll(".own").forEach((node, k) => {
      node.hidden = group < 0;
      node.textContent = group < 0 ? "" : `${page.groups[group]}: ${page.own[k][group]}`;
    });
    document.querySelectorAll(".pooled").forEach((node) => (node.hidden = group < 0));
  };
}
