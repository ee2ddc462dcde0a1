const crypto = require('node:crypto');
const { save, hash, exists } = require('./store');

if (exists('bands')) process.exit(0);

function band(id, login, password, name, phone, credit, staff = false) {
  const salt = crypto.randomBytes(8).toString('hex');
  return { id, login, salt, hash: hash(password, salt), name, phone, credit, staff };
}
const booking = (id, bandId, roomId, date, start, hours, drums, cost, status = 'booked') =>
  ({ id, bandId, roomId, date, start, hours, drums, cost, status });

// Money is in pence.
save('bands', [
  band(1, 'desk', 'front-desk-3', 'Front desk', '0114 496 0100', 0, true),
  band(2, 'moths', 'fuzz-pedal-9', 'Velvet Moths', '07700 900123', 12000),
  band(3, 'brass', 'low-tuba-44', 'Canal Street Brass', '07700 900456', 8550),
  band(4, 'static', 'white-noise-2', 'Sunday Static', '07700 900789', 900),
]);
save('rooms', [
  { id: 1, name: 'The Vault', rate: 1200, fits: 5 },
  { id: 2, name: 'The Loft', rate: 1650, fits: 12 },
  { id: 3, name: 'The Booth', rate: 700, fits: 2 },
]);
save('bookings', [
  booking(1, 3, 2, '2031-05-12', 19, 3, false, 4950),
  booking(2, 2, 1, '2031-05-12', 18, 2, true, 2900),
  booking(3, 4, 3, '2031-05-13', 11, 1, false, 700),
  booking(4, 2, 3, '2031-05-15', 14, 2, false, 1400),
  booking(5, 3, 1, '2031-05-19', 20, 2, true, 2900),
  booking(6, 2, 2, '2031-05-22', 17, 1, false, 1650),
  booking(7, 3, 3, '2031-05-23', 10, 1, false, 700, 'cancelled'),
]);
save('notices', [
  { id: 1, bandId: 2, kind: 'For sale', title: 'Bass cab, 4x10', text: 'Heavy but loud. £90.' },
  { id: 2, bandId: 3, kind: 'Wanted', title: 'Second trombone', text: 'Mondays, must read.' },
  { id: 3, bandId: 4, kind: 'Gig', title: 'Single launch', text: '30 May at the Lantern.' },
  { id: 4, bandId: 3, kind: 'For sale', title: 'Music stands', text: 'Six, a bit bent.' },
  { id: 5, bandId: 2, kind: 'Wanted', title: 'Van share', text: 'Leeds, first weekend in June.' },
]);
