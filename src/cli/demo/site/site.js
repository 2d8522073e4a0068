// The whole of the railway's back office. The booking lives in localStorage, for the tour to save and restore.

const CABIN_SURCHARGES = [0, 40, 110];

/** @type {Record<string, string>} */
const booking = JSON.parse(localStorage.getItem('booking') ?? '{}');

/** @param {object} details */
const remember = details => localStorage.setItem('booking', JSON.stringify(Object.assign(booking, details)));

/** @param {HTMLFormElement} search */
function showTrains(search) {
  const wanted = search.to.value.trim().toLowerCase();
  for (const train of document.querySelectorAll('li')) {
    const [, times, price, link] = train.children;
    const { city = '', fare } = train.dataset;
    train.hidden = !city.toLowerCase().startsWith(wanted);
    price.textContent = `€${Number(fare) + CABIN_SURCHARGES[search.cabin.selectedIndex]}`;
    Object.assign(link, {
      href: 'book.html',
      ariaLabel: `Book ${city}`,
      onclick: () => remember({ city, times: times.textContent, fare: price.textContent, cabin: search.cabin.value }),
    });
  }
}

for (const element of document.querySelectorAll('[data-show]')) {
  element.textContent = booking[element.getAttribute('data-show') ?? ''] ?? '…';
}

for (const form of document.forms) {
  const { next } = form.dataset;
  if (!next) showTrains(form);
  form.onsubmit = event => {
    event.preventDefault();
    if (!next) return showTrains(form);
    remember(Object.fromEntries(new FormData(form)));
    location.href = next;
  };
}
