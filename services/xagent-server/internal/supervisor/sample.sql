BEGIN;
CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT NOT NULL, city TEXT NOT NULL, joined DATE NOT NULL);
CREATE TABLE products (id INTEGER PRIMARY KEY, name TEXT NOT NULL, category TEXT NOT NULL, price_cents INTEGER NOT NULL, stock INTEGER NOT NULL);
CREATE TABLE orders (id INTEGER PRIMARY KEY, customer_id INTEGER NOT NULL REFERENCES customers, placed DATE NOT NULL, status TEXT NOT NULL);
CREATE TABLE order_items (
    order_id INTEGER NOT NULL REFERENCES orders, product_id INTEGER NOT NULL REFERENCES products,
    quantity INTEGER NOT NULL, price_cents INTEGER NOT NULL,
    PRIMARY KEY (order_id, product_id)
);

INSERT INTO customers (name, city, joined) VALUES
    ('Harbour Café', 'Lisbon', '2025-01-14'), ('Corner Bakery', 'Lyon', '2025-02-03'), ('西湖茶馆', 'Hangzhou', '2025-02-21'),
    ('Station Kiosk', 'Leipzig', '2025-03-30'), ('Library Canteen', 'Leeds', '2025-05-12'), ('Market Stall 9', 'Chengdu', '2025-06-01'),
    ('Hillside Hostel', 'Kyoto', '2025-07-19'), ('Night Shift Diner', 'Denver', '2025-09-08');

INSERT INTO products (name, category, price_cents, stock) VALUES
    ('Espresso beans, 1 kg', 'coffee', 2400, 120), ('Filter roast, 500 g', 'coffee', 1350, 80), ('Decaf blend, 250 g', 'coffee', 790, 4),
    ('Longjing green tea, 100 g', 'tea', 1800, 45), ('Oolong, 100 g', 'tea', 1450, 0), ('Breakfast tea, 80 bags', 'tea', 520, 210),
    ('Hand grinder', 'equipment', 6900, 12), ('Pour-over kettle', 'equipment', 4500, 9),
    ('Paper filters, 100', 'supplies', 450, 340), ('Takeaway cups, 50', 'supplies', 680, 150);

WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 60)
INSERT INTO orders (id, customer_id, placed, status)
SELECT i, 1 + (i * i + i / 3) % 8, date('2026-01-01', '+' || (i * 3) || ' days'),
       CASE WHEN i > 54 THEN 'open' WHEN i % 13 = 0 THEN 'cancelled' ELSE 'shipped' END FROM n;

INSERT INTO order_items (order_id, product_id, quantity, price_cents)
SELECT o.id, p.id, 1 + (o.id + p.id * 3) % 5, p.price_cents FROM orders o JOIN products p ON (o.id * 7 + p.id * p.id) % 10 < 2 OR p.id = 1 + o.id % 10;
COMMIT;
