// Everything lives in one JSON file. Money is in pence.
const crypto = require('crypto');
const fs = require('fs');
const path = require('path');

const FILE = path.join(__dirname, 'data', 'shop.json');
const hash = (password, salt) => crypto.pbkdf2Sync(password, salt, 500, 24, 'sha256').toString('hex');

function seed() {
  const user = (id, name, email, password, role, phone, address) => {
    const salt = crypto.randomBytes(8).toString('hex');
    return { id, name, email, salt, passwordHash: hash(password, salt), role, phone, address, newsletter: true };
  };
  return {
    users: [
      user(1, 'Owen Price', 'owen@spokes.example', 'truing-stand', 'staff', '07700 900100', '1 Mill Yard, Stroud'),
      user(2, 'Priya Nair', 'priya@example.com', 'gravel-2024', 'customer', '07700 900222', '14 Canal Street, Stroud'),
      user(3, 'Tom Becker', 'tom@example.com', 'fixie-life', 'customer', '07700 900333', '8 Orchard Close, Nailsworth'),
    ],
    products: [
      { id: 1, name: 'Inner tube', price: 650, stock: 40 },
      { id: 2, name: 'Brake pads', price: 1299, stock: 12 },
      { id: 3, name: 'Front light', price: 3450, stock: 4 },
      { id: 4, name: 'Track pump', price: 4200, stock: 2 },
    ],
    baskets: { 3: [{ productId: 2, quantity: 2 }, { productId: 3, quantity: 1 }] },
    orders: [
      { id: 1, userId: 2, lines: [{ name: 'Track pump', price: 4200, quantity: 1 }], delivery: 'collect', address: '', total: 4200 },
      { id: 2, userId: 3, lines: [{ name: 'Inner tube', price: 650, quantity: 2 }], delivery: 'post', address: '8 Orchard Close, Nailsworth', total: 1695 },
    ],
    bookings: [
      { id: 1, userId: 3, bike: 'Genesis Flyer', service: 'Wheel truing', date: '2031-04-14', status: 'booked' },
      { id: 2, userId: 2, bike: 'Brompton C Line', service: 'Safety check', date: '2031-04-14', status: 'booked' },
      { id: 3, userId: 2, bike: 'Ribble CGR', service: 'Full service', date: '2031-04-22', status: 'booked' },
    ],
    reviews: [{ id: 1, productId: 4, userId: 2, rating: 5, text: 'Solid gauge and a long hose.' }],
  };
}

const fresh = !fs.existsSync(FILE);
const db = fresh ? seed() : JSON.parse(fs.readFileSync(FILE, 'utf8'));

function save() {
  fs.mkdirSync(path.dirname(FILE), { recursive: true });
  fs.writeFileSync(`${FILE}.tmp`, JSON.stringify(db, null, 2));
  fs.renameSync(`${FILE}.tmp`, FILE);
}

function insert(table, fields) {
  const row = { id: Math.max(0, ...db[table].map((r) => r.id)) + 1, ...fields };
  db[table].push(row);
  save();
  return row;
}

if (fresh) save();
module.exports = { db, save, insert, hash };
