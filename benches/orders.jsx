// An app as people build them: React, a form, a library's select and a library's grid.
import * as Select from '@radix-ui/react-select';
import { AllCommunityModule, ModuleRegistry, createGrid } from 'ag-grid-community';
import { useEffect, useRef, useState } from 'react';
import { createRoot } from 'react-dom/client';

ModuleRegistry.registerModules([AllCommunityModule]);
const COUNTRIES = ['Austria', 'Brazil', 'Canada', 'Denmark', 'Egypt', 'France', 'Ghana', 'India'];
const COLUMNS = ['number', 'customer', 'country', 'amount'].map(field => ({ field }));
const ORDERS = Array.from({ length: 500 }, (_, index) => ({
  number: 500 - index,
  customer: `Customer ${(index * 37) % 211}`,
  country: COUNTRIES[index % COUNTRIES.length],
  amount: (index * 53) % 997,
}));

/** @param {{orders: object[], search: string}} props */
function Grid({ orders, search }) {
  const [box, grid] = [useRef(null), useRef(null)];
  useEffect(() => {
    grid.current ??= createGrid(box.current, { columnDefs: COLUMNS, getRowId: ({ data }) => `${data.number}` });
    grid.current.updateGridOptions({ rowData: orders, quickFilterText: search });
  }, [orders, search]);
  return <div ref={box} style={{ height: 420 }} />;
}

function App() {
  const [orders, setOrders] = useState(ORDERS);
  const [draft, setDraft] = useState({ customer: '', amount: '', country: '' });
  const [[search, setSearch], [status, setStatus], [clicks, setClicks]] = [useState(''), useState(''), useState(0)];
  const field = name => ({ value: draft[name], onChange: event => setDraft({ ...draft, [name]: event.target.value }) });
  const add = async event => {
    event.preventDefault();
    await fetch('/api/orders', { method: 'POST', body: JSON.stringify(draft) });
    setOrders([{ number: orders.length + 1, ...draft }, ...orders]);
    setStatus(`Added ${draft.customer}, ${draft.country}, ${draft.amount}`);
  };
  return (
    <>
      <h1>Orders</h1>
      <form onSubmit={add}>
        <label>Customer <input id="customer" {...field('customer')} /></label>
        <label>Amount <input id="amount" {...field('amount')} /></label>
        <Select.Root value={draft.country} onValueChange={country => setDraft({ ...draft, country })}>
          <Select.Trigger id="country" aria-label="Country"><Select.Value placeholder="Country" /></Select.Trigger>
          <Select.Portal>
            <Select.Content position="popper" style={{ background: 'white', border: '1px solid' }}>
              <Select.Viewport>
                {COUNTRIES.map(name => (
                  <Select.Item key={name} value={name} data-name={name}><Select.ItemText>{name}</Select.ItemText></Select.Item>
                ))}
              </Select.Viewport>
            </Select.Content>
          </Select.Portal>
        </Select.Root>
        <button id="add">Add order</button>
      </form>
      <p role="status">{status && <span id="added">{status}</span>}</p>
      <label>Search <input id="search" value={search} onChange={event => setSearch(event.target.value)} /></label>
      <button id="count" onClick={() => setClicks(clicks + 1)}>Count</button> <span id="clicks">{clicks}</span>
      <Grid orders={orders} search={search} />
    </>
  );
}

createRoot(document.getElementById('root')).render(<App />);
